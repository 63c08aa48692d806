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
    this.to = data.to;
    this.dropped = new Map();
    this.patches = this.captions = [];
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
    if (data.text !== null) this.addText(parent);
    this.nodes = new vis.DataSet();
    this.edges = new vis.DataSet();
    this.network = new vis.Network(
      this.surface,
      { nodes: this.nodes, edges: this.edges },
      { ...data.options, interaction: { selectConnectedEdges: false, zoomView: false, tooltipDelay: 150 } },
    );
    this.surface.querySelector(".vis-network").tabIndex = -1;
    this.listen();
  }

  addText(parent) {
    const box = (this.text = element("textarea", "text", parent));
    Object.assign(box, { rows: 2, spellcheck: false, ariaLabel: "The model as text" });
    box.oninput = () => {
      this.typing = true;
      this.refreshTools();
    };
    box.onblur = () => {
      if (!this.typing) return;
      const text = box.value;
      this.later(() => {
        this.typing = box.value !== text;
        this.send({ action: "text", text });
      });
    };
    box.onkeydown = (event) => {
      event.stopPropagation();
      if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) this.root.focus({ preventScroll: true });
    };
  }

  addButtons(tools) {
    if (String(tools) === this.tools) return;
    this.tools = String(tools);
    this.buttons = {};
    this.toolbar.replaceChildren();
    if (!tools.includes(this.mode)) this.setMode("select");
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
    network.on("click", ({ pointer }) => this.later((mode) => this.click(pointer.DOM, mode)));
    network.on("doubleClick", ({ pointer }) => {
      const node = network.getNodeAt(pointer.DOM);
      if (node !== undefined && this.buttons.rename && this.mode === "select") this.rename(nameOf(node));
      else if (this.buttons.vertex && this.mode === "select") this.later(() => this.addVertex(pointer.DOM));
    });
    network.on("dragStart", ({ nodes }) => (this.dragged = nodes[0]));
    network.on("dragEnd", ({ nodes }) => {
      this.dragged = undefined;
      if (!nodes.length || this.mode !== "select") return;
      const { x, y } = network.getPosition(nodes[0]);
      this.dropped.set(nodes[0], x);
      this.later(() => {
        if (this.dropped.get(nodes[0]) === x) this.dropped.delete(nodes[0]);
        this.send({ action: "move", name: nameOf(nodes[0]), x, y });
      });
    });
    network.on("beforeDrawing", (context) => this.shade(context));
    network.on("afterDrawing", (context) => this.drawBand(context));
    network.on("afterDrawing", (context) => this.caption(context));
    network.on("resize", () => requestAnimationFrame(() => this.fit()));
    // vis-network's own edge mode is cancelled by every update from Python.
    surface.addEventListener("pointerdown", (event) => this.startBand(event), true);
    surface.addEventListener("pointermove", (event) => this.stretchBand(event));
    surface.addEventListener("pointerup", (event) => this.endBand(event));
    surface.addEventListener("pointerleave", () => network.interactionHandler.popup?.hide());
    // The wheel scrolls the page until the canvas has been clicked.
    root.addEventListener("focusin", () => network.setOptions({ interaction: { zoomView: true } }));
    root.addEventListener("focusout", () => network.setOptions({ interaction: { zoomView: false } }));
    root.addEventListener("keydown", (event) => this.key(event));
  }

  show(data) {
    window.egvizTab?.boards.add(this);
    this.run = data.run;
    this.addButtons(data.tools);
    if (this.text) this.text.placeholder = data.placeholder;
    if (this.text && !this.typing) this.text.value = data.text;
    this.selection = data.selection;
    this.selectTip = data.tip;
    this.draw(data);
    this.refreshTools();
  }

  draw(data) {
    const style = getComputedStyle(this.root);
    const ink = (this.ink = style.getPropertyValue("--st-text-color").trim());
    const paper = (this.paper = style.getPropertyValue("--st-background-color").trim());
    const ids = data.nodes.map((node) => idOf(node.label));
    const size = data.options.nodes.font.size * data.emphasis;
    let rearranged = this.emphasis !== data.emphasis;
    const nodes = data.nodes.map(({ x, y, ...node }, v) => {
      const held = ids[v] === this.dragged || this.dropped.has(ids[v]);
      const was = this.nodes.get(ids[v]) && this.network.getPosition(ids[v]);
      rearranged ||= !held && (was ? Math.hypot(was.x - x, was.y - y) > 2 : !this.inView({ x, y }, data.widths[v]));
      const color = { background: paper, border: node.color?.border ?? ink };
      const look = {
        color,
        borderWidth: node.borderWidth ?? 2,
        widthConstraint: { minimum: size },
        shapeProperties: { borderDashes: false, ...node.shapeProperties, borderRadius: 10 + size / 2 },
        font: { color: ink, size },
        title: data.hints[v] || undefined,
      };
      return { ...node, ...look, ...(held ? {} : { x, y }), id: ids[v] };
    });
    const gone = this.nodes.getIds().filter((id) => !ids.includes(id));
    this.patches = [];
    this.captions = ids.map((id, v) => [id, data.captions[v]]).filter(([, words]) => words);
    this.edges.clear();
    this.nodes.remove(gone);
    this.nodes.update(nodes);
    const font = { color: ink, background: paper, strokeWidth: 0 };
    this.edges.add(data.edges.map((edge) => ({ color: ink, font, ...edge, from: ids[edge.from], to: ids[edge.to] })));
    this.patches = data.patches.map((group) => group.map((patch) => patch.map(idOf)));
    this.tints = data.tints;
    this.emphasis = data.emphasis;
    if (rearranged || gone.length > 1) this.fit();
    this.root.setAttribute("aria-label", `Graph of ${nodes.length} vertices and ${data.edges.length} edges`);
  }

  inView(position, halfWidth) {
    const { x, y } = this.network.canvasToDOM(position);
    const half = Math.max(10, (halfWidth * (this.emphasis ?? 1) - 10) * this.network.getScale());
    return x > half && y > 10 && x < this.surface.clientWidth - half && y < this.surface.clientHeight - 10;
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

  applies(tool) {
    const [a, b] = this.selection.map(idOf);
    const joined = b !== undefined && this.network.getConnectedNodes(a).includes(b);
    const single = this.selection.length === 1;
    return { flip: joined, rename: single, delete: joined || single }[tool] ?? true;
  }

  refreshTools() {
    for (const [tool, button] of Object.entries(this.buttons)) {
      if (tool in MODES) button.setAttribute("aria-pressed", tool === this.mode);
      // Not disabled, since the click that selects may still be on its way.
      button.classList.toggle("idle", !this.applies(tool));
    }
    const tip = this.mode === "select" ? this.selectTip : MODES[this.mode].tip;
    this.tip.textContent = this.typing ? "Press Ctrl-Enter, or click elsewhere, to draw the text." : tip;
    this.root.classList.toggle("drawing", this.mode !== "select");
  }

  later(gesture) {
    const mode = this.mode;
    window.egvizTab.later(() => gesture(mode));
  }

  send(edit) {
    window.egvizTab.send(this.to, edit);
  }

  select(names) {
    this.send({ action: "select", names });
  }

  setMode(mode) {
    this.mode = mode;
    this.network.setOptions({ interaction: { dragNodes: mode === "select", dragView: mode === "select" } });
  }

  use(tool) {
    if (tool in MODES) {
      this.setMode(tool);
      this.refreshTools();
      return;
    }
    this.root.focus({ preventScroll: true });
    this.later(() => {
      if (!this.root.isConnected || !this.applies(tool)) return;
      if (tool === "rename") this.rename(this.selection[0]);
      else this.send({ action: tool, names: this.selection });
      if (tool === "tidy") this.fit();
    });
  }

  click(point, mode) {
    if (!this.root.isConnected) return;
    const node = this.network.getNodeAt(point);
    const edge = this.network.getEdgeAt(point);
    if (node !== undefined) {
      const name = nameOf(node);
      const [first, second] = this.selection;
      this.select(first !== undefined && second === undefined && first !== name ? [first, name] : [name]);
    } else if (mode === "vertex") {
      this.addVertex(point);
    } else if (edge !== undefined) {
      const { from, to } = this.edges.get(edge);
      this.select([nameOf(from), nameOf(to)]);
    } else if (this.selection.length) {
      this.select([]);
    }
  }

  addVertex(point) {
    const { x, y } = this.network.DOMtoCanvas(point);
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
      if (input.value !== name) this.later(() => this.send({ action: "rename", name, to: input.value }));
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
      return;
    } else if (key === "escape") {
      this.use("select");
      this.later(() => this.select([]));
    } else if (tool) {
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
    if (this.mode !== "line" && this.mode !== "arrow") return;
    const start = this.pointer(event);
    this.band = { start, from: this.network.getNodeAt(start) };
  }

  stretchBand(event) {
    if (!this.band) return;
    this.band = event.buttons ? { ...this.band, to: this.network.DOMtoCanvas(this.pointer(event)) } : null;
    this.network.redraw();
  }

  endBand(event) {
    if (!this.band) return;
    const ends = [this.band.start, this.pointer(event)];
    this.band = null;
    this.network.redraw();
    this.later((mode) => {
      const [from, to] = ends.map((point) => (this.root.isConnected ? this.network.getNodeAt(point) : undefined));
      if (from && to && to !== from) this.send({ action: mode, names: [nameOf(from), nameOf(to)] });
    });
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
    const { from, to } = this.band ?? {};
    if (from && to && this.nodes.get(from)) this.paint(context, [this.network.getPosition(from), to], this.ink, 2);
  }

  caption(context) {
    context.save();
    const font = `600 ${16 * this.emphasis}px sans-serif`;
    Object.assign(context, { font, textAlign: "center", textBaseline: "middle", lineWidth: 5, lineJoin: "round" });
    Object.assign(context, { fillStyle: this.ink, strokeStyle: this.paper });
    for (const [id, words] of this.captions.filter(([id]) => this.nodes.get(id))) {
      const { x, y } = this.network.getPosition(id);
      // It goes on the side that the vertex's edges leave clearest.
      const ends = Object.values(this.network.getPositions(this.network.getConnectedNodes(id)));
      const crowding = ([dx, dy]) => Math.max(0.6, ...ends.map((to) => ((to.x - x) * dx + (to.y - y) * dy) / Math.hypot(to.x - x, to.y - y)));
      const [dx, dy] = [[0, 1], [0, -1], [1, 0], [-1, 0]].sort((a, b) => crowding(a) - crowding(b))[0];
      const beside = (this.network.body.nodes[id].shape.width + context.measureText(words).width) / 2 + 8;
      const place = [words, x + dx * beside, y + dy * (15 + 20 * this.emphasis)];
      context.strokeText(...place);
      context.fillText(...place);
    }
    context.restore();
  }

  shade(context) {
    const at = this.network.getPositions();
    const width = 60 * this.emphasis;
    this.patches.forEach((group, k) => {
      const shapes = group.map((patch) => patch.map((id) => at[id]));
      for (const id of new Set(group.flat())) {
        const { x, y } = at[id];
        const straight = Math.max((this.network.body.nodes[id].shape.width ?? 0) / 2 - 20, 0.1);
        shapes.push([{ x: x - straight, y }, { x: x + straight, y }]);
      }
      // Opaque, so that its patches do not darken one another, and with a rim, to stand apart from other groups.
      const colour = `color-mix(in srgb, ${this.tints[k % this.tints.length]} 17%, ${this.paper})`;
      for (const shape of k ? shapes : []) this.paint(context, shape, this.paper, width + 6);
      for (const shape of shapes) this.paint(context, shape, colour, width);
    });
  }
}

export default function ({ data: text, parentElement }) {
  const data = JSON.parse(text);
  parentElement.draw = () => (parentElement.board ??= new Board(parentElement, data)).show(data);
  if (globalThis.vis) parentElement.draw();
  else window.addEventListener("egviz-vis", () => parentElement.draw(), { once: true });
  return () => {
    window.egvizTab?.boards.delete(parentElement.board);
    parentElement.board?.text?.remove();
    parentElement.board?.network.destroy();
    parentElement.board?.root.remove();
    parentElement.board = undefined;
  };
}
