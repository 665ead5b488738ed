// Runs the lecture notebook, and displays its slides over JupyterLab, with live explorers.
import { Player } from "./player.js";

const WIDGET_MIME_TYPE = "application/vnd.jupyter.widget-view+json";

class LivePresentation {
  #views = new Map(); // by cell id: the widget's model id, and its renderer

  constructor(app, panel) {
    this.app = app;
    this.panel = panel;
    this.root = Object.assign(document.createElement("div"), { className: "lecture" });
    this.player = new Player(this.root, () => this.close());
  }

  async open() {
    await this.renderSlides();
    document.body.append(this.root);
    this.app.shell.node.inert = true; // keys must not edit the notebook behind the slides
    this.player.start();
    this.mountExplorers();
  }

  close() {
    this.player.stop();
    this.#disposeViews();
    this.root.remove();
    this.app.shell.node.inert = false;
    this.panel.activate();
  }

  async renderSlides() {
    const { baseUrl, token } = this.app.serviceManager.serverSettings;
    const xsrfToken = document.cookie.match(/\b_xsrf=([^;]*)/)?.[1] ?? "";
    const response = await fetch(`${baseUrl}agreelib/slides`, {
      method: "POST",
      headers: { "X-XSRFToken": xsrfToken, ...(token && { Authorization: `token ${token}` }) },
      body: JSON.stringify(this.panel.model.toJSON()),
    });
    if (!response.ok) throw new Error(`rendering the slides returned status ${response.status}`);
    const { html } = await response.json();
    this.#disposeViews();
    this.player.setSlides(html);
  }

  /** Lumino requires a widget to be disposed while its node is still in the document. */
  #disposeViews() {
    for (const { renderer } of this.#views.values()) renderer.dispose();
    this.#views.clear();
  }

  /** Replace each still explorer by a view of its widget, if its cell has run. */
  mountExplorers() {
    if (!this.root.isConnected) return;
    const { rendermime } = this.panel.content;
    for (const cell of this.panel.model.cells) {
      const host = this.root.querySelector(`[data-cell-id="${CSS.escape(cell.id)}"] > .explorer`);
      const output = host && cell.outputs.length && cell.outputs.get(cell.outputs.length - 1);
      const view = output?.data?.[WIDGET_MIME_TYPE];
      if (!view || this.#views.get(cell.id)?.modelId === view.model_id) continue;
      this.#views.get(cell.id)?.renderer.dispose();
      const renderer = rendermime.createRenderer(WIDGET_MIME_TYPE);
      this.#views.set(cell.id, { modelId: view.model_id, renderer });
      renderer.constructor.attach(renderer, host);
      renderer.renderModel(rendermime.createModel({ data: output.data, trusted: true }));
    }
  }

  async runCells() {
    const { panel, player } = this;
    player.setStatus("Running the cells…");
    await panel.sessionContext.ready;
    let error;
    // The run-all command would act on the focused notebook, which may be another restored one.
    for (const cell of panel.content.widgets.filter((cell) => cell.model.type === "code")) {
      const reply = await cell.constructor
        .execute(cell, panel.sessionContext)
        .catch(({ name }) => ({ content: { ename: name } }));
      if ((error = reply?.content.ename)) break;
      this.mountExplorers();
    }
    await this.renderSlides();
    this.mountExplorers();
    player.setStatus(error ? `A cell raised ${error}. Press Esc to see the notebook.` : "");
    this.root.dataset.runState = error ? "failed" : "finished";
  }
}

async function presentLecture(app, path) {
  await app.restored;
  const panel = await app.commands.execute("docmanager:open", { path });
  await panel.context.ready;
  const presentation = new LivePresentation(app, panel);
  const button = Object.assign(document.createElement("button"), {
    className: "jp-Button jp-mod-styled jp-mod-accept",
    textContent: "Resume slides",
    style: "position: absolute; right: 32px; bottom: 16px; z-index: 10; cursor: pointer",
    onclick: () => presentation.open(),
  });
  panel.node.append(button);
  await presentation.open();
  await presentation.runCells();
}

export const plugin = {
  id: "agreelib-lecture:plugin",
  autoStart: true,
  activate(app) {
    const config = JSON.parse(document.getElementById("jupyter-config-data").textContent);
    if (config.agreelibLecture) presentLecture(app, config.agreelibLecture);
  },
};
