// The module federation container that JupyterLab loads. The plugin imports no JupyterLab package,
// so it needs no build step.
{
  const pluginUrl = new URL("plugin.js", document.currentScript.src);
  (window._JUPYTERLAB ??= {})["agreelib-lecture"] = {
    init() {},
    async get() {
      const { plugin } = await import(pluginUrl);
      return () => ({ __esModule: true, default: plugin });
    },
  };
}
