// The canvas beside its moves and their evidence, outside Streamlit. It shows views and reports edits.
// A view has the data of the `canvas`, markup for each of the PARTS, and whether there is an `undo` and a `redo`.

const PARTS = ["about", "notice", "caption", "moves", "evidence"];
const FRAME = `
  <div class="panel">
    <header>
      <div class="about"></div>
      <button class="eg-button" data-edit="undo" title="Ctrl-Z">↶ Undo</button>
      <button class="eg-button" data-edit="redo" title="Ctrl-Y">↷ Redo</button>
    </header>
    <div class="notice" role="alert"></div>
    <div class="columns">
      <section class="drawing-column eg-stack"><div class="canvas"></div><div class="caption eg-stack"></div></section>
      <section class="moves eg-stack" aria-label="Moves"></section>
      <section class="evidence eg-stack" aria-label="Evidence" aria-live="polite"></section>
    </div>
  </div>`;

// All the panels of a window share this. A gesture waits its turn in the one that the user is working in.
const tab = (window.egvizTab ??= {
  boards: new Set(),
  panels: new Map(),
  send: (to, edit) => window.egvizTab.panels.get(to)?.send(edit),
  later: (gesture) => window.egvizTab.active.later(gesture),
});

class Panel {
  // Each edit that is posted has a `token`, and some later view must give that as `answered`.
  constructor(host, post) {
    Object.assign(this, { host, post, id: Math.random().toString(36).slice(2), serial: 0, waiting: [], shown: {} });
    tab.panels.set(this.id, this);
    tab.active ??= this;
    // A font is ignored inside a shadow root.
    tab.font ??= document.head.appendChild(Object.assign(document.createElement("style"), { textContent: STYLES.font }));
    this.root = host.attachShadow({ mode: "open" });
    this.root.innerHTML = `<style>${STYLES.panel}</style>${FRAME}`;
    host.tabIndex = -1;
    host.dataset.lmSuppressShortcuts = "true"; // or JupyterLab would take the canvas's keys for its own
    for (const type of ["pointerdown", "focusin"]) host.addEventListener(type, () => (tab.active = this), true);
    this.root.addEventListener("click", (event) => this.click(event));
    host.addEventListener("keydown", (event) => this.key(event));
    this.retheme = () => requestAnimationFrame(() => this.view && this.dark !== this.onDark() && this.draw());
    this.scheme = matchMedia("(prefers-color-scheme: dark)");
    this.scheme.addEventListener("change", this.retheme);
    this.watchers = [new MutationObserver(this.retheme), new ResizeObserver(() => this.undrawn && this.draw())];
    for (const each of [document.documentElement, document.body]) this.watchers[0].observe(each, { attributes: true });
    this.watchers[1].observe(host);
  }

  close() {
    for (const watcher of this.watchers) watcher.disconnect();
    this.scheme.removeEventListener("change", this.retheme);
    tab.panels.delete(this.id);
    this.view = undefined;
    this.erase?.();
  }

  part(name) {
    return this.root.querySelector(`.${name}`);
  }

  onDark() {
    const [red, green, blue] = getComputedStyle(this.host).color.match(/[\d.]+/g) ?? [];
    return +red + +green + +blue > 384;
  }

  draw() {
    // A notebook renders a widget before it has a place, and so before it has a size or colours.
    if ((this.undrawn = !this.host.clientWidth)) return;
    this.part("panel").classList.toggle("dark", (this.dark = this.onDark()));
    this.erase = drawCanvas({ data: JSON.stringify({ ...this.view.canvas, to: this.id }), parentElement: this.part("canvas") });
  }

  show(view) {
    const focused = this.root.activeElement?.dataset.send;
    this.view = view;
    for (const name of PARTS) {
      if (this.shown[name] !== view[name]) this.part(name).innerHTML = this.shown[name] = view[name];
    }
    for (const button of this.root.querySelectorAll("[data-edit]")) button.setAttribute("aria-disabled", !view[button.dataset.edit]);
    if (focused) (this.button(focused) ?? this.host).focus({ preventScroll: true });
    if (!this.part("moves").querySelector("[aria-pressed=true]:not([data-send=move-0])")) this.part("moves").scrollTop = 0;
    this.draw();
    if (view.answered === this.awaited) this.awaited = undefined;
    // The canvas may be in the middle of the gesture that this view answers.
    queueMicrotask(() => this.drain());
  }

  button(key) {
    return this.root.querySelector(`[data-send="${key}"]`);
  }

  // A gesture is read against the view that the gestures before it lead to, as if the user had waited.
  later(gesture) {
    this.waiting.push(gesture);
    this.drain();
  }

  drain() {
    while (this.waiting.length && !this.awaited) this.waiting.shift()();
    if (this.view?.ranking && !this.awaited) this.send({ action: "rank" });
    this.host.ariaBusy = String(Boolean(this.awaited));
  }

  send(edit) {
    this.post({ ...edit, token: (this.awaited = `${this.id}-${++this.serial}`) });
  }

  click(event) {
    const { send: key, edit: action } = event.target.closest("button")?.dataset ?? {};
    if (key) this.later(() => this.button(key) && this.send({ action: "press", key }));
    if (action) this.later(() => this.send({ action }));
  }

  key(event) {
    const key = event.key.toLowerCase();
    if (!(event.ctrlKey || event.metaKey) || !["z", "y"].includes(key) || event.composedPath()[0].matches("input, textarea")) return;
    event.preventDefault();
    event.stopPropagation();
    this.later(() => this.send({ action: key === "y" || event.shiftKey ? "redo" : "undo" }));
  }
}
