// Navigation, scaling and speaker notes, for JupyterLab and for the exported page.
const SLIDE_WIDTH = 1280;
const SLIDE_HEIGHT = 720;
const FONT_SIZES = [34, 32, 30, 28, 26];
const FIGURE_FONT_SIZES = [28, 26]; // on a slide with a figure
const INTERACTIVE_SELECTOR = "a, input, summary, .widget-slider, .notes-panel";
const HELP = "→ next · ← back · N notes · S notes in a second window · F full screen";

export class Player {
  slideIndex = Math.max(0, (parseInt(location.hash.slice(1)) || 1) - 1);
  stepIndex = 0;
  #status = "";
  #typedNumber = "";
  #listeners;
  #notesWindow;

  /** `onExit`, if given, is called when Esc is pressed. */
  constructor(root, onExit) {
    this.root = root;
    this.onExit = onExit;
    root.tabIndex = -1;
    this.setSlides(root.innerHTML);
  }

  setSlides(html) {
    this.root.innerHTML = `${html}<div class="notes-panel"></div>`;
    this.slides = [...this.root.querySelectorAll(".stage > .slide")];
    if (!this.slides.length) return;
    this.root.querySelector(".stage").insertAdjacentHTML("beforeend", "<footer></footer>");
    this.showSlide(this.slideIndex, this.stepIndex);
  }

  start() {
    this.#listeners = new AbortController();
    const options = { signal: this.#listeners.signal, capture: true };
    addEventListener("keydown", (event) => this.#handleKey(event), options);
    addEventListener("resize", () => this.#scaleStage(), options);
    // A slider's drag can end outside it, so the target of the press decides.
    let pressedElement;
    this.root.addEventListener("pointerdown", (event) => (pressedElement = event.target), options);
    this.root.addEventListener("click", (event) => this.#handleClick(event, pressedElement), options);
    this.root.focus();
    this.#scaleStage();
    this.showSlide(this.slideIndex, this.stepIndex);
  }

  stop() {
    this.#listeners.abort();
  }

  setStatus(text) {
    this.#status = text;
    this.showSlide(this.slideIndex, this.stepIndex);
  }

  /** Display a slide with its first `stepIndex` fragments. Both indices are clamped. */
  showSlide(slideIndex, stepIndex = 0) {
    if (!this.slides.length) return;
    this.slideIndex = Math.max(0, Math.min(slideIndex, this.slides.length - 1));
    const slide = this.slides[this.slideIndex];
    const fragments = slide.querySelectorAll(".content .fragment");
    this.stepIndex = Math.min(stepIndex, fragments.length);
    this.stepCount = fragments.length;
    for (const other of this.slides) other.classList.toggle("current", other === slide);
    fragments.forEach((x, index) => x.classList.toggle("pending", index >= this.stepIndex));
    this.#fitText(slide.querySelector(".content"));

    const help = this.slideIndex ? "" : HELP + (this.onExit ? " · Esc notebook" : "");
    const pendingMarks = "·".repeat(this.stepCount - this.stepIndex);
    const number = `${this.slideIndex + 1} / ${this.slides.length}`;
    const spans = [this.#status || help, `${pendingMarks} ${number}`.trim()].map((textContent) =>
      Object.assign(document.createElement("span"), { textContent }),
    );
    this.root.querySelector(".stage > footer").replaceChildren(...spans);

    const nextHeadline = this.slides[this.slideIndex + 1]?.querySelector("h2").innerHTML;
    const notes = `<h3>${number}: ${slide.querySelector("h2").innerHTML}</h3>
      ${slide.querySelector(":scope > .notes").innerHTML}
      ${nextHeadline ? `<p><b>Next:</b> ${nextHeadline}</p>` : ""}`;
    this.root.querySelector(".notes-panel").innerHTML = notes;
    if (this.#notesWindow?.closed === false) this.#notesWindow.document.body.innerHTML = notes;
    if (!this.onExit) history.replaceState(null, "", `#${this.slideIndex + 1}`);
  }

  showNextStep() {
    if (this.stepIndex < this.stepCount) this.showSlide(this.slideIndex, this.stepIndex + 1);
    else if (this.slideIndex + 1 < this.slides.length) this.showSlide(this.slideIndex + 1);
  }

  showPreviousStep() {
    if (this.stepIndex > 0) this.showSlide(this.slideIndex, this.stepIndex - 1);
    else if (this.slideIndex > 0) this.showSlide(this.slideIndex - 1, Infinity);
  }

  /** Use the largest font size that fits, which depends on the computer's fonts. */
  #fitText(content) {
    const boxes = [content, ...content.querySelectorAll("math[display=block]")];
    for (const fontSize of content.querySelector(".figure") ? FIGURE_FONT_SIZES : FONT_SIZES) {
      content.style.fontSize = `${fontSize}px`;
      const fitsWidth = boxes.every((box) => box.scrollWidth <= box.clientWidth + 1);
      if (fitsWidth && content.scrollHeight <= content.clientHeight + 1) return;
    }
  }

  #scaleStage() {
    const height = innerHeight * (this.root.classList.contains("with-notes") ? 0.65 : 1);
    this.root.style.setProperty("--scale", Math.min(innerWidth / SLIDE_WIDTH, height / SLIDE_HEIGHT));
  }

  #openNotesWindow() {
    this.#notesWindow = open("", "agreelib-notes", "popup,width=760,height=640");
    if (!this.#notesWindow) return this.setStatus("Allow pop-up windows to see the notes there.");
    const { document: notesDocument } = this.#notesWindow;
    notesDocument.title = "Speaker notes";
    notesDocument.body.style = "font: 22px/1.45 Arial, sans-serif; margin: 1em";
    notesDocument.onkeydown = (event) => this.#handleKey(event);
    this.showSlide(this.slideIndex, this.stepIndex);
  }

  #handleClick(event, pressedElement) {
    if (pressedElement?.closest(INTERACTIVE_SELECTOR) || !getSelection().isCollapsed) return;
    if (event.clientX < innerWidth / 5) this.showPreviousStep();
    else this.showNextStep();
  }

  #handleKey(event) {
    const { key, target } = event;
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (target.isContentEditable || target.closest?.("input, .jp-Dialog")) return;
    if (target.closest?.(".widget-slider") && /^(Arrow|Home|End)/.test(key)) return;
    const typedNumber = this.#typedNumber;
    this.#typedNumber = /^\d$/.test(key) ? typedNumber + key : "";
    switch (key.length === 1 ? key.toLowerCase() : key) {
      case "ArrowRight":
      case "PageDown":
      case " ":
        this.showNextStep();
        break;
      case "ArrowLeft":
      case "PageUp":
        this.showPreviousStep();
        break;
      case "ArrowDown":
        this.showSlide(this.slideIndex + 1, Infinity);
        break;
      case "ArrowUp":
        this.showSlide(this.slideIndex - 1, Infinity);
        break;
      case "Home":
        this.showSlide(0);
        break;
      case "End":
        this.showSlide(Infinity, Infinity);
        break;
      case "Enter":
        if (typedNumber) this.showSlide(typedNumber - 1);
        break;
      case "n":
        this.root.classList.toggle("with-notes");
        this.#scaleStage();
        break;
      case "s":
        this.#openNotesWindow();
        break;
      case "f":
        if (document.fullscreenElement) document.exitFullscreen();
        else document.documentElement.requestFullscreen();
        break;
      case "Escape":
        this.onExit?.();
        break;
      default:
        return;
    }
    event.preventDefault();
    event.stopPropagation();
    if (this.root.isConnected) this.root.focus();
  }
}
