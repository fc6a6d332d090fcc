/** Make `old` look like `fresh` by changing only what differs, so that focus, scrolling and typed text stay. */
export function morph(old, fresh) {
  if (old.nodeName !== fresh.nodeName) {
    old.replaceWith(fresh);
  } else if (!(old instanceof Element)) {
    if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
  } else {
    morphAttributes(old, fresh);
    morphChildren(old, fresh);
  }
}

function morphAttributes(old, fresh) {
  // Whether a <details> is open is the reader's choice.
  const names = [...old.getAttributeNames(), ...fresh.getAttributeNames()].filter((name) => name !== "open");
  for (const name of names) {
    const value = fresh.getAttribute(name);
    if (value === null) old.removeAttribute(name);
    else if (value !== old.getAttribute(name)) old.setAttribute(name, value);
  }
}

function morphChildren(old, fresh) {
  const wanted = [...fresh.childNodes];
  wanted.forEach((child, index) => {
    const here = old.childNodes[index];
    if (!here) return old.append(child);
    const identity = child.dataset?.identity;
    if (identity === here.dataset?.identity) return morph(here, child);
    // A node with a data-identity is never made into another: a newcomer pushes it down, with its state.
    const later = identity && [...old.childNodes].slice(index).find((node) => node.dataset?.identity === identity);
    old.insertBefore(later ?? child, here);
    if (later) morph(later, child);
  });
  while (old.childNodes.length > wanted.length) old.lastChild.remove();
}
