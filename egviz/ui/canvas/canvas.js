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

// vis-network has no edge with a course of its own, so a routed one gets these in place of its methods.
// While an end is away from where the route was made for, the edge is straight.
function follow(edge, route) {
  const shape = edge.edgeType;
  const plain = Object.getPrototypeOf(shape);
  const points = route.map(([x, y]) => ({ x, y }));
  const gap = (a, b) => Math.hypot(a.x - b.x, a.y - b.y);
  const between = (a, b, share) => ({ x: a.x + share * (b.x - a.x), y: a.y + share * (b.y - a.y) });
  const course = () => (gap(edge.from, points[0]) + gap(edge.to, points.at(-1)) < 4 ? points : [edge.from, edge.to]);
  const back = (length) => {
    const [...rest] = course();
    let point = rest.pop();
    while (rest.length > 1 && length > gap(point, rest.at(-1))) length -= gap(point, (point = rest.pop()));
    return between(point, rest.at(-1), Math.min(length / gap(point, rest.at(-1)) || 0, 1));
  };
  const covered = ({ x, y }) => {
    const { width, height } = edge.to.shape;
    return Math.hypot(Math.max(Math.abs(x - edge.to.x) - (width - height) / 2, 0), y - edge.to.y) < height / 2 + 1;
  };
  Object.assign(shape, {
    course,
    getPoint: (share) => back((1 - share) * course().reduce((sum, point, k, all) => sum + gap(point, all[k - 1] ?? point), 0)),
    getDistanceToEdge: (x1, y1, x2, y2, x, y) =>
      Math.min(...course().map((b, k, all) => (k ? shape._getDistanceToLine(all[k - 1].x, all[k - 1].y, b.x, b.y, x, y) : Infinity))),
    _line(context) {
      const { point, core } = this.head ?? {};
      const shaft = point ? [...course().slice(0, -1).filter((each) => !covered(each) && gap(each, point) > gap(core, point)), core] : course();
      context.beginPath();
      for (const { x, y } of shaft) context.lineTo(x, y);
      context.stroke();
    },
    getArrowData(...given) {
      const arrow = plain.getArrowData.apply(this, given);
      let depth = 0;
      while (depth < 2000 && covered(back(depth))) depth += 2;
      const [point, core] = [back(depth), back(depth + 0.9 * arrow.length)];
      return (this.head = { ...arrow, point, core, angle: Math.atan2(point.y - core.y, point.x - core.x) });
    },
  });
}

const LARGE = 12; // vertices, above which a graph gets the means to find one's way in it

class Board {
  constructor(parent, data) {
    this.to = data.to;
    this.dropped = new Map();
    this.patches = this.captions = this.labels = [];
    this.small = data.options.edges.font;
    this.mode = "select";
    this.root = element("div", "board", parent);
    this.root.tabIndex = 0;
    this.root.board = this;
    this.toolbar = element("div", "tools", this.root);
    this.surface = element("div", "surface", this.root);
    this.surface.style.height = `${data.height}px`;
    this.legend = element("div", "legend", this.root);
    const foot = element("div", "foot", this.root);
    this.tip = element("div", "tip", foot);
    this.addViewing(foot);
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

  addViewing(foot) {
    const link = (className, textContent, title, onclick) => Object.assign(element("button", className, foot), { textContent, title, onclick });
    const finder = (this.finder = element("input", "find roomy", foot));
    Object.assign(finder, { placeholder: "Find a vertex", ariaLabel: "Find a vertex", type: "search", spellcheck: false });
    finder.oninput = () => this.find(0);
    finder.onkeydown = (event) => {
      event.stopPropagation();
      if (event.key === "Enter") this.find(this.match + 1);
      if (event.key === "Escape") this.concentrate();
    };
    this.focuser = link("roomy", "Focus", "Show only the selected vertex and its neighbours", () =>
      this.later(() => this.concentrate(this.centres ? undefined : this.selection.map(idOf))),
    );
    link("fit", "Fit", "Show the whole graph", () => this.concentrate());
    const enlarge = link("roomy", "Full screen", "Fill the screen with the graph", () =>
      this.root.matches(":fullscreen") ? document.exitFullscreen() : this.root.requestFullscreen(),
    );
    enlarge.hidden = !document.fullscreenEnabled;
    this.root.onfullscreenchange = () => (enlarge.textContent = this.root.matches(":fullscreen") ? "Leave full screen" : "Full screen");
  }

  // The shortest name that holds the text comes first, and Enter goes on to the next.
  find(match) {
    const text = this.finder.value.trim().toLowerCase();
    const found = this.data.nodes.map((node) => node.label).filter((name) => text && name.toLowerCase().includes(text));
    found.sort((a, b) => a.length - b.length);
    this.match = match;
    this.centres = found.length ? [idOf(found[match % found.length])] : undefined;
    this.finder.setAttribute("aria-invalid", Boolean(text) && !found.length);
    this.redraw();
  }

  concentrate(ids) {
    this.finder.value = "";
    this.finder.removeAttribute("aria-invalid");
    this.centres = ids?.length ? ids : undefined;
    this.redraw();
  }

  // Positions may have been dragged since the data came, and must not jump back.
  redraw() {
    this.draw(this.data, true);
    this.refreshTools();
    this.fit();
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
    network.on("afterDrawing", (context) => this.write(context));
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

  draw(data, still = false) {
    this.data = data;
    const style = getComputedStyle(this.root);
    const ink = (this.ink = style.getPropertyValue("--st-text-color").trim());
    const paper = (this.paper = style.getPropertyValue("--st-background-color").trim());
    const faint = `color-mix(in srgb, ${ink} 18%, ${paper})`;
    const ids = data.nodes.map((node) => idOf(node.label));
    const size = data.options.nodes.font.size * data.emphasis;
    const large = ids.length > LARGE;
    if (!large || !this.centres?.every((id) => ids.includes(id))) this.centres = undefined;
    const edges = data.edges.map((edge) => ({ ...edge, from: ids[edge.from], to: ids[edge.to] }));
    const near = edges.filter(({ from, to }) => this.centres?.includes(from) || this.centres?.includes(to));
    this.shown = new Set(this.centres ? [...this.centres, ...near.flatMap(({ from, to }) => [from, to])] : ids);
    const lit = (...ends) => ends.every((id) => this.shown.has(id));
    let rearranged = this.emphasis !== data.emphasis;
    const nodes = data.nodes.map(({ x, y, fill, ...node }, v) => {
      const held = still || ids[v] === this.dragged || this.dropped.has(ids[v]);
      const was = this.nodes.get(ids[v]) && this.network.getPosition(ids[v]);
      rearranged ||= !held && (was ? Math.hypot(was.x - x, was.y - y) > 2 : !this.inView({ x, y }, data.widths[v]));
      const background = fill ? `color-mix(in srgb, ${fill} ${100 * data.fillOpacity}%, ${paper})` : paper;
      const color = lit(ids[v]) ? { background, border: node.color?.border ?? ink } : { background: paper, border: faint };
      const look = {
        color,
        borderWidth: node.borderWidth ?? (this.centres?.includes(ids[v]) ? 5 : 2),
        widthConstraint: { minimum: size },
        shapeProperties: { borderDashes: false, ...node.shapeProperties, borderRadius: 10 + size / 2 },
        font: { color: lit(ids[v]) ? ink : faint, size },
        title: data.hints[v] || undefined,
      };
      return { ...node, ...look, ...(held ? {} : { x, y }), id: ids[v] };
    });
    const gone = this.nodes.getIds().filter((id) => !ids.includes(id));
    this.patches = this.captions = this.labels = [];
    this.edges.clear();
    this.nodes.remove(gone);
    this.nodes.update(nodes);
    const font = { color: ink, background: paper, strokeWidth: 0 };
    const added = this.edges.add(
      edges.map(({ route, place, ...edge }) => ({
        color: ink,
        font,
        ...edge,
        ...(place && { label: "" }),
        ...(!lit(edge.from, edge.to) && { color: { color: ink, opacity: 0.15 } }),
      })),
    );
    edges.forEach(({ route }, k) => route && follow(this.network.body.edges[added[k]], route));
    this.labels = edges.filter(({ from, to, place }) => place && lit(from, to));
    this.captions = ids.map((id, v) => [id, data.captions[v], data.sides?.[v] ?? [0, 1]]).filter(([id, words]) => words && lit(id));
    this.patches = data.patches.map((group) => group.map((patch) => patch.map(idOf)).filter((patch) => lit(...patch)));
    this.reaches = data.reaches;
    this.root.classList.toggle("large", large);
    this.showLegend(data.legend ?? []);
    this.tints = data.tints;
    this.emphasis = data.emphasis;
    if (rearranged || gone.length > 1) this.fit();
    this.root.setAttribute("aria-label", `Graph of ${nodes.length} vertices and ${data.edges.length} edges`);
  }

  showLegend(keys) {
    if (JSON.stringify(keys) === this.keys) return;
    this.keys = JSON.stringify(keys);
    this.legend.replaceChildren();
    for (const { words, fill, color, dashes } of keys) {
      const key = element("span", "", this.legend);
      const look = fill ? { background: fill, opacity: this.data.fillOpacity } : { borderTop: `3px ${dashes ? "dashed" : "solid"} ${color}` };
      Object.assign(element("i", fill ? "fill" : "", key).style, look);
      key.append(words);
    }
  }

  inView(position, halfWidth) {
    const { x, y } = this.network.canvasToDOM(position);
    const half = Math.max(10, (halfWidth * (this.emphasis ?? 1) - 10) * this.network.getScale());
    return x > half && y > 10 && x < this.surface.clientWidth - half && y < this.surface.clientHeight - 10;
  }

  fit() {
    if (!this.root.isConnected) return; // a resize can outlive the page
    this.network.redraw();
    const boxes = [...(this.shown ?? [])].map((id) => this.network.getBoundingBox(id));
    if (!boxes.length || !this.surface.clientWidth) return;
    const spot = (x, y, across = 0, down = 0) => boxes.push({ left: x - across, right: x + across, top: y - down, bottom: y + down });
    for (const { from, to, edgeType } of Object.values(this.network.body.edges))
      if (this.shown.has(from?.id) && this.shown.has(to?.id)) edgeType.course?.().forEach(({ x, y }) => spot(x, y));
    for (const [id, words, [dx, dy]] of this.captions) {
      const { x, y, shape } = this.network.body.nodes[id];
      const half = 4.6 * words.length * this.emphasis;
      spot(x + dx * (shape.width / 2 + half + 6), y + dy * 34 * this.emphasis, half, 10);
    }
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
    this.focuser.setAttribute("aria-pressed", Boolean(this.centres));
    this.focuser.classList.toggle("idle", !this.centres && !this.selection.length);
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

  write(context) {
    const { body } = this.network;
    context.save();
    Object.assign(context, { textAlign: "center", textBaseline: "middle", lineWidth: 5, lineJoin: "round" });
    Object.assign(context, { fillStyle: this.ink, strokeStyle: this.paper });
    const put = (...place) => {
      context.strokeText(...place);
      context.fillText(...place);
    };
    context.font = `${this.small.size}px ${this.small.face}`;
    for (const { from, to, label, place } of this.labels) {
      const [a, b] = [body.nodes[from], body.nodes[to]];
      put(label, (a.x + b.x) / 2 + place[0], (a.y + b.y) / 2 + place[1]);
    }
    context.font = `600 ${this.small.size * this.emphasis}px ${this.small.face}`;
    for (const [id, words, [dx, dy]] of this.captions) {
      const { x, y, shape } = body.nodes[id];
      put(words, x + dx * ((shape.width + context.measureText(words).width) / 2 + 6), y + dy * (14 + 20 * this.emphasis));
    }
    context.restore();
  }

  // A group is one path whose parts all turn the same way, so that it is tinted once and others show through.
  shade(context) {
    const { nodes } = this.network.body;
    context.save();
    context.globalAlpha = 0.17;
    this.patches.forEach((group, k) => {
      const reach = (this.reaches?.[k] ?? 30) * this.emphasis;
      const path = new Path2D();
      const band = (a, b) => {
        const across = Math.atan2(b.y - a.y, b.x - a.x) + Math.PI / 2;
        path.moveTo(a.x + reach * Math.cos(across), a.y + reach * Math.sin(across));
        path.arc(a.x, a.y, reach, across, across + Math.PI);
        path.arc(b.x, b.y, reach, across + Math.PI, across);
        path.closePath();
      };
      for (const id of new Set(group.flat())) {
        const { x, y, shape } = nodes[id];
        const straight = Math.max((shape.width ?? 0) / 2 - 20, 0.1);
        band({ x: x - straight, y }, { x: x + straight, y });
      }
      for (const [a, b, c] of group.map((patch) => patch.map((id) => nodes[id]))) {
        if (c) {
          const corners = (b.x - a.x) * (c.y - a.y) > (b.y - a.y) * (c.x - a.x) ? [a, b, c] : [a, c, b];
          corners.forEach(({ x, y }, i) => (i ? path.lineTo(x, y) : path.moveTo(x, y)));
          path.closePath();
        } else if (b) {
          const points = a.edges.find((edge) => edge.to === b)?.edgeType.course?.() ?? [a, b];
          points.slice(1).forEach((point, i) => band(points[i], point));
        }
      }
      context.fillStyle = this.tints[k % this.tints.length];
      context.fill(path);
    });
    context.restore();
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
