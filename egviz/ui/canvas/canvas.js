// Python owns the graph and the positions. This draws them, and reports what the user does as edits.

const MODES = {
  select: { label: "Select", key: "s", tip: "Select and move" },
  line: { label: "– Line", key: "l", tip: "Drag from one vertex to another to draw a line." },
  arrow: { label: "→ Arrow", key: "a", tip: "Drag from the arrow's tail to its head." },
  vertex: { label: "+ Vertex", key: "v", tip: "Click an empty spot to add a vertex." },
};
const COMMANDS = {
  flip: { label: "Flip", key: "f", tip: "Reverse the selected arrow, or direct the selected line" },
  rename: { label: "Rename", key: "r", tip: "Rename the selected vertex" },
  delete: { label: "Delete", key: "delete", tip: "Delete the selected vertex or edge" },
  tidy: { label: "Tidy", key: "t", tip: "Lay the graph out afresh" },
};

// vis-network keeps ids as object keys, where a name such as __proto__ would go astray.
const idOf = (name) => "v" + name;
const nameOf = (id) => id.slice(1);

function element(tag, className, parent) {
  return parent.appendChild(Object.assign(document.createElement(tag), { className }));
}

class Board {
  constructor(parent, data) {
    this.client = Math.random().toString(36).slice(2);
    this.serial = 0;
    this.outbox = [];
    this.patches = [];
    this.mode = "select";
    this.root = element("div", "board", parent);
    this.root.tabIndex = 0;
    this.root.board = this;
    this.toolbar = element("div", "tools", this.root);
    this.surface = element("div", "surface", this.root);
    this.surface.style.height = `${data.height}px`;
    this.tip = element("div", "tip", this.root);
    const fit = { textContent: "Fit", title: "Show the whole graph", onclick: () => this.fit() };
    Object.assign(element("button", "fit", this.root), fit);
    this.nodes = new vis.DataSet();
    this.edges = new vis.DataSet();
    this.network = new vis.Network(
      this.surface,
      { nodes: this.nodes, edges: this.edges },
      { ...data.options, interaction: { selectConnectedEdges: false, zoomView: false, tooltipDelay: 150 } },
    );
    this.surface.querySelector(".vis-network").tabIndex = -1;
    this.addButtons(data.tools);
    this.listen();
  }

  addButtons(tools) {
    this.buttons = {};
    for (const tool of tools.length > 1 ? tools : []) {
      const { label, key, tip } = MODES[tool] ?? COMMANDS[tool];
      const button = (this.buttons[tool] = element("button", "", this.toolbar));
      button.textContent = label;
      button.title = `${tip} (key: ${key})`;
      button.onclick = () => this.use(tool);
    }
  }

  listen() {
    const { network, root, surface } = this;
    network.on("click", (event) => this.click(event));
    network.on("doubleClick", ({ nodes, pointer }) => {
      if (nodes.length && this.buttons.rename) this.rename(nameOf(nodes[0]));
      else if (!nodes.length && this.buttons.vertex && this.mode === "select") this.addVertex(pointer.canvas);
    });
    network.on("dragStart", ({ nodes }) => (this.dragged = nodes[0]));
    network.on("dragEnd", ({ nodes }) => {
      this.dragged = undefined;
      if (!nodes.length || this.mode !== "select") return;
      const { x, y } = network.getPosition(nodes[0]);
      this.send({ action: "move", name: nameOf(nodes[0]), x, y });
    });
    network.on("beforeDrawing", (context) => this.shade(context));
    network.on("afterDrawing", (context) => this.drawBand(context));
    network.on("resize", () => requestAnimationFrame(() => this.fit()));
    // vis-network's own edge mode is cancelled by every update from Python.
    surface.addEventListener("pointerdown", (event) => this.startBand(event), true);
    surface.addEventListener("pointermove", (event) => this.stretchBand(event));
    surface.addEventListener("pointerup", (event) => this.endBand(event));
    // The wheel scrolls the page until the canvas has been clicked.
    root.addEventListener("focusin", () => network.setOptions({ interaction: { zoomView: true } }));
    root.addEventListener("focusout", () => network.setOptions({ interaction: { zoomView: false } }));
    root.addEventListener("keydown", (event) => this.key(event));
  }

  show(data, setStateValue) {
    this.setStateValue = setStateValue;
    const confirmed = new Map(data.acknowledged).get(this.client) ?? 0;
    this.outbox = this.outbox.filter((edit) => edit.serial > confirmed);
    this.root.dataset.pending = this.outbox.length;
    const style = getComputedStyle(this.root);
    const ink = (this.ink = style.getPropertyValue("--st-text-color").trim());
    const paper = (this.paper = style.getPropertyValue("--st-background-color").trim());
    const ids = data.nodes.map((node) => idOf(node.label));
    const unsettled = new Set(this.outbox.filter((edit) => edit.action === "move").map((edit) => idOf(edit.name)));
    const size = data.options.nodes.font.size * data.emphasis;
    let rearranged = this.emphasis !== data.emphasis;
    const nodes = data.nodes.map(({ x, y, ...node }, v) => {
      const held = ids[v] === this.dragged || unsettled.has(ids[v]);
      const was = this.nodes.get(ids[v]) && this.network.getPosition(ids[v]);
      rearranged ||= !held && (was ? Math.hypot(was.x - x, was.y - y) > 2 : !this.inView({ x, y }));
      const color = { background: paper, border: node.color?.border ?? ink };
      const look = {
        color,
        borderWidth: node.borderWidth ?? 2,
        widthConstraint: { minimum: size },
        shapeProperties: { borderRadius: 10 + size / 2 },
        font: { color: ink, size },
        title: data.hints[v] || undefined,
      };
      return { ...node, ...look, ...(held ? {} : { x, y }), id: ids[v] };
    });
    const gone = this.nodes.getIds().filter((id) => !ids.includes(id));
    this.patches = [];
    this.edges.clear();
    this.nodes.remove(gone);
    this.nodes.update(nodes);
    const font = { color: ink, strokeColor: paper, strokeWidth: 5 };
    this.edges.add(data.edges.map((edge) => ({ color: ink, font, ...edge, from: ids[edge.from], to: ids[edge.to] })));
    this.patches = data.patches.map((patch) => patch.map(idOf));
    if (!this.outbox.length) this.selection = data.selection;
    this.emphasis = data.emphasis;
    this.selectTip = data.tip;
    if (rearranged || gone.length > 1) this.fit();
    this.root.setAttribute("aria-label", `Graph of ${nodes.length} vertices and ${data.edges.length} edges`);
    this.refreshTools();
  }

  inView(position) {
    const { x, y } = this.network.canvasToDOM(position);
    return x > 10 && y > 10 && x < this.surface.clientWidth - 10 && y < this.surface.clientHeight - 10;
  }

  fit() {
    if (!this.root.isConnected) return; // a resize can outlive the page
    this.network.redraw();
    const boxes = this.nodes.getIds().map((id) => this.network.getBoundingBox(id));
    if (!boxes.length || !this.surface.clientWidth) return;
    const [left, top] = ["left", "top"].map((side) => Math.min(...boxes.map((box) => box[side])));
    const [right, bottom] = ["right", "bottom"].map((side) => Math.max(...boxes.map((box) => box[side])));
    const scale = Math.min(1.25 * this.emphasis, this.surface.clientWidth / (right - left + 16), this.surface.clientHeight / (bottom - top + 16));
    this.network.moveTo({ position: { x: (left + right) / 2, y: (top + bottom) / 2 }, scale });
  }

  refreshTools() {
    const [a, b] = this.selection.map(idOf);
    const joined = b !== undefined && this.network.getConnectedNodes(a).includes(b);
    const single = this.selection.length === 1;
    const enabled = { flip: joined, rename: single, delete: joined || single };
    for (const [tool, button] of Object.entries(this.buttons)) {
      if (tool in MODES) button.setAttribute("aria-pressed", tool === this.mode);
      button.disabled = enabled[tool] === false;
    }
    this.tip.textContent = this.mode === "select" ? this.selectTip : MODES[this.mode].tip;
    this.root.classList.toggle("drawing", this.mode !== "select");
  }

  send(edit) {
    this.outbox.push({ ...edit, serial: ++this.serial });
    this.root.dataset.pending = this.outbox.length;
    this.setStateValue("outbox", { client: this.client, edits: this.outbox });
  }

  select(names) {
    this.selection = names;
    this.send({ action: "select", names });
    this.refreshTools();
  }

  use(tool) {
    if (tool in MODES) {
      this.mode = tool;
      this.network.setOptions({ interaction: { dragNodes: tool === "select", dragView: tool === "select" } });
      this.refreshTools();
    } else if (tool === "rename") {
      this.rename(this.selection[0]);
    } else {
      this.send({ action: tool, names: this.selection });
      this.root.focus({ preventScroll: true });
      if (tool === "tidy") this.fit();
    }
  }

  click({ pointer }) {
    const node = this.network.getNodeAt(pointer.DOM);
    const edge = this.network.getEdgeAt(pointer.DOM);
    if (node !== undefined) {
      const name = nameOf(node);
      const [first, second] = this.selection;
      this.select(first !== undefined && second === undefined && first !== name ? [first, name] : [name]);
    } else if (this.mode === "vertex") {
      this.addVertex(pointer.canvas);
    } else if (edge !== undefined) {
      const { from, to } = this.edges.get(edge);
      this.select([nameOf(from), nameOf(to)]);
    } else if (this.selection.length) {
      this.select([]);
    }
  }

  addVertex({ x, y }) {
    this.send({ action: "vertex", x: Math.round(x), y: Math.round(y) });
  }

  rename(name) {
    const input = element("input", "rename", this.root);
    const { x, y } = this.network.canvasToDOM(this.network.getPosition(idOf(name)));
    Object.assign(input.style, { left: `${x}px`, top: `${y + this.surface.offsetTop}px` });
    input.value = name;
    input.ariaLabel = "New name";
    input.onblur = () => {
      input.onblur = null;
      if (input.value !== name) this.send({ action: "rename", name, to: input.value });
      input.remove();
    };
    input.onkeydown = (event) => {
      event.stopPropagation();
      if (event.key === "Escape") input.value = name;
      if (event.key === "Escape" || event.key === "Enter") this.root.focus({ preventScroll: true });
    };
    input.focus();
    input.select();
  }

  key(event) {
    const key = event.key.toLowerCase().replace("backspace", "delete");
    const tool = Object.keys(this.buttons).find((name) => (MODES[name] ?? COMMANDS[name]).key === key);
    if (event.ctrlKey || event.metaKey) {
      if (key !== "z" && key !== "y") return;
      this.send({ action: key === "y" || event.shiftKey ? "redo" : "undo" });
    } else if (key === "escape") {
      this.use("select");
      this.select([]);
    } else if (tool && !this.buttons[tool].disabled) {
      this.use(tool);
    } else if (key.length > 1 || key === " ") {
      return;
    }
    // Streamlit has single-letter shortcuts of its own.
    event.stopPropagation();
    event.preventDefault();
  }

  pointer(event) {
    const box = this.surface.getBoundingClientRect();
    return { x: event.clientX - box.left, y: event.clientY - box.top };
  }

  startBand(event) {
    this.root.focus({ preventScroll: true });
    const from = this.network.getNodeAt(this.pointer(event));
    if (from !== undefined && (this.mode === "line" || this.mode === "arrow")) this.band = { from };
  }

  stretchBand(event) {
    if (!this.band) return;
    this.band = event.buttons ? { ...this.band, to: this.network.DOMtoCanvas(this.pointer(event)) } : null;
    this.network.redraw();
  }

  endBand(event) {
    if (!this.band) return;
    const { from } = this.band;
    const to = this.network.getNodeAt(this.pointer(event));
    this.band = null;
    this.network.redraw();
    if (to !== undefined && to !== from) this.send({ action: this.mode, names: [nameOf(from), nameOf(to)] });
  }

  paint(context, points, colour, width) {
    context.save();
    Object.assign(context, { lineCap: "round", lineJoin: "round", lineWidth: width, strokeStyle: colour, fillStyle: colour });
    context.beginPath();
    for (const { x, y } of [...points, points[0]]) context.lineTo(x, y);
    context.stroke();
    context.fill();
    context.restore();
  }

  drawBand(context) {
    if (this.band?.to) this.paint(context, [this.network.getPosition(this.band.from), this.band.to], this.ink, 2);
  }

  shade(context) {
    const at = this.network.getPositions();
    const width = 60 * this.emphasis;
    // Opaque, so that overlapping patches do not darken.
    const colour = `color-mix(in srgb, #8a8f98 17%, ${this.paper})`;
    for (const patch of this.patches) this.paint(context, patch.map((id) => at[id]), colour, width);
    for (const id of new Set(this.patches.flat())) {
      const { x, y } = at[id];
      const straight = Math.max((this.network.body.nodes[id].shape.width ?? 0) / 2 - 20, 0.1);
      this.paint(context, [{ x: x - straight, y }, { x: x + straight, y }], colour, width);
    }
  }
}

export default function ({ data, parentElement, setStateValue }) {
  parentElement.draw = () => (parentElement.board ??= new Board(parentElement, data)).show(data, setStateValue);
  if (globalThis.vis) parentElement.draw();
  else window.addEventListener("egviz-vis", () => parentElement.draw(), { once: true });
  return () => {
    parentElement.board?.network.destroy();
    parentElement.board?.root.remove();
    parentElement.board = undefined;
  };
}
