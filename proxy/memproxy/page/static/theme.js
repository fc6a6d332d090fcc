// Takes the theme chosen on llama-server's page, which shares this origin. It runs before the first paint.
try {
  document.documentElement.dataset.theme = JSON.parse(localStorage["LlamaUi.config"]).theme;
} catch {
  // None was chosen, so the system's applies.
}
