// This takes the theme chosen on llama-server's page, which shares this origin. It runs before the first paint.
function followTheme() {
  try {
    document.documentElement.dataset.theme = JSON.parse(localStorage["LlamaUi.config"]).theme;
  } catch {
    // None was chosen, so the system's applies.
  }
}

followTheme();
addEventListener("storage", followTheme);
