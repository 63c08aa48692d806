// One for each tab. It says which work is the tab's, and passes on what the user does, in order.

const PATIENCE = 3000; // a page that is busy for longer may be interrupted
const DOUBLE_CLICK = 500;
const app = () => document.querySelector("[data-testid=stApp]");
const run = () => [...document.querySelectorAll("[data-run]")].pop()?.dataset.run;
const keyOf = (box) => [...box.classList].find((name) => name.startsWith("st-key-")) ?? box.textContent;

class Tab {
  constructor() {
    this.page = Math.random().toString(36).slice(2);
    this.serial = this.since = 0;
    this.outbox = [];
    this.waiting = [];
    this.boards = new Set();
    // The work's token stays out of the URL, which people share. A duplicated tab copies this storage
    // without the holder, which is there only between leaving a page and loading the next.
    this.token = sessionStorage.getItem("egviz-work") ?? "";
    this.holder = sessionStorage.getItem("egviz-holder") ?? "";
    sessionStorage.removeItem("egviz-holder");
    addEventListener("pagehide", () => sessionStorage.setItem("egviz-holder", this.holder));
    addEventListener("pageshow", () => sessionStorage.removeItem("egviz-holder"));
    addEventListener("click", (event) => this.click(event), true);
    // A plain button is replaced when the page is redrawn, which may come between the press and the release.
    addEventListener("pointerdown", (event) => {
      this.byMouse = event.pointerType === "mouse";
      if (this.byMouse && !event.button) this.press(event);
    });
    addEventListener("click", (event) => (!this.byMouse || !event.detail) && this.press(event));
    addEventListener("keydown", (event) => this.key(event));
    setInterval(() => this.checkSaving(), 1000);
    // After a sleep or a restart the server may not know this tab, and would ignore its first click.
    const watch = new MutationObserver(() => {
      if (app().dataset.testConnectionState === "CONNECTED") this.claim(this.asker);
    });
    watch.observe(app(), { attributeFilter: ["data-test-connection-state"] });
    // A widget that the user changes starts a run too.
    new MutationObserver(() => (this.since = performance.now())).observe(app(), {
      attributeFilter: ["data-test-script-state"],
    });
  }

  show({ cookie, holder, token, confirmed }, setStateValue) {
    this.setStateValue = setStateValue;
    document.cookie = `${cookie}; max-age=34560000; SameSite=Strict`;
    if (token === null) {
      if (this.asker !== holder) this.claim(holder);
      return;
    }
    const reconnected = this.holder !== holder;
    Object.assign(this, { token, holder, asker: holder });
    sessionStorage.setItem("egviz-work", token);
    this.confirm(confirmed);
    if (reconnected && this.outbox.length) this.post(setStateValue);
  }

  confirm(confirmed) {
    this.outbox = this.outbox.filter((edit) => edit.serial > (confirmed[this.page] ?? 0));
  }

  // Edits sent through a page's live part redraw only that part.
  redrawn(text, setStateValue) {
    const { confirmed, unsaved, run } = JSON.parse(text);
    this.live = { setStateValue, run };
    this.confirm(confirmed);
    const title = unsaved && document.querySelector("[data-saving=Saved], [data-saving='']");
    if (title) title.dataset.saving = title.firstChild.textContent = "Saving";
  }

  claim(asker) {
    this.asker = asker;
    this.setStateValue("claim", { [asker]: [this.token, this.holder, Date.now()] });
  }

  get busy() {
    if (performance.now() - this.since > PATIENCE) return false;
    const now = run();
    const behind = [...this.boards].some((board) => board.root.isConnected && board.run !== now);
    return this.outbox.length > 0 || this.awaited === now || behind || app().dataset.testScriptState === "running";
  }

  get idle() {
    return !this.waiting.length && !this.outbox.length && !this.busy;
  }

  expectRun() {
    Object.assign(this, { awaited: run(), since: performance.now() });
  }

  // A gesture is read against the page that the gestures before it lead to, as if the user had waited.
  later(gesture) {
    this.waiting.push(gesture);
    if (this.waiting.length === 1) this.drain();
  }

  drain() {
    while (this.waiting.length && !this.busy) this.waiting.shift()();
    if (this.waiting.length) setTimeout(() => this.drain(), 8);
  }

  send(to, edit) {
    this.outbox.push({ ...edit, target: to, vis: Boolean(globalThis.vis), serial: ++this.serial });
    const live = this.live?.run === run() && app().dataset.testScriptState === "notRunning";
    this.post((live ? this.live : this).setStateValue);
  }

  post(setStateValue) {
    this.expectRun();
    setStateValue("outbox", { [this.holder]: { [this.page]: this.outbox } });
  }

  press(event) {
    const { send: name, once } = event.target.closest?.("[data-send]")?.dataset ?? {};
    if (!name) return;
    // Another offer takes the place of such a button, and a double click must not accept it unseen.
    if (once !== undefined) {
      if (event.timeStamp - this.accepted < DOUBLE_CLICK) return;
      this.accepted = event.timeStamp;
    }
    const find = () => document.querySelector(`[data-send="${name}"]:enabled`);
    this.later(() => find() && this.send(name, {}));
    if (event.type === "click" && !event.detail) this.later(() => find()?.focus());
  }

  click(event) {
    const box = event.target.closest?.("[data-testid=stButton]")?.closest("[data-testid=stElementContainer]");
    if (!box || this.replaying) return;
    const pressed = event.target.closest("button");
    if (!this.waiting.length && !this.busy) {
      if (pressed) this.expectRun();
      return;
    }
    event.stopPropagation();
    const key = keyOf(box);
    this.later(() => {
      const boxes = document.querySelectorAll("[data-testid=stElementContainer]:has([data-testid=stButton])");
      const now = box.isConnected && keyOf(box) === key ? box : [...boxes].find((other) => keyOf(other) === key);
      const button = now?.querySelector("button:enabled");
      if (!button) return;
      this.expectRun();
      this.replaying = true;
      button.click();
      this.replaying = false;
    });
  }

  key(event) {
    const key = event.key?.toLowerCase();
    const typing = event.composedPath()[0].matches?.("textarea, input:not([type=radio], [type=checkbox])");
    if (!(event.ctrlKey || event.metaKey) || !["z", "y"].includes(key) || typing) return;
    const board = [...this.boards].find((each) => each.root.isConnected);
    const to = board?.to ?? (document.querySelector(".st-key-undo") && "workspace");
    if (!to) return;
    event.preventDefault();
    this.later(() => this.send(to, { action: key === "y" || event.shiftKey ? "redo" : "undo" }));
  }

  checkSaving() {
    const state = document.querySelector("[data-saving]")?.dataset.saving;
    const connected = app().dataset.testConnectionState === "CONNECTED";
    const quiet = performance.now() - this.since > 1000 && this.idle;
    if (connected && quiet && (state === "Saving" || state === "Not saved")) window.egvizAskSaving?.();
  }
}

export default function ({ data, setStateValue }) {
  (window.egvizTab ??= new Tab()).show(data, setStateValue);
}
