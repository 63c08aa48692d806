// The exported page. It knows no theory: it relabels a drawing, looks it up, and adds up marginals.
// A set of vertices is a bit set, and a drawing is a code as in codes.py.

const given = JSON.parse(document.getElementById("given").textContent);
const { names, arcs, words, marginals } = given;
const packed = new Blob([Uint8Array.from(atob(given.theory), (letter) => letter.charCodeAt(0))]);
const theory = await new Response(packed.stream().pipeThrough(new DecompressionStream("gzip"))).json();

// Relabelling. An order gives the page's vertex for each of the table's.

const vertices = names.map((_, v) => v);
const orders = (left) => (left.length ? left.flatMap((v) => orders(left.filter((u) => u !== v)).map((rest) => [v, ...rest])) : [[]]);
const ORDERS = orders(vertices);
const BITS = vertices.map((a) => vertices.map((b) => 1 << arcs.findIndex(([tail, head]) => tail === a && head === b)));
const inverse = (order) => vertices.map((v) => order.indexOf(v));
const listed = (set) => vertices.filter((v) => (set >> v) & 1);
const setOf = (some) => some.reduce((set, v) => set | (1 << v), 0);
const movedSet = (set, order) => setOf(listed(set).map((v) => order[v]));
const movedCode = (code, order) => arcs.reduce((moved, [a, b], k) => ((code >> k) & 1 ? moved | BITS[order[a]][order[b]] : moved), 0);

function lookUp(code) {
  const back = ORDERS.find((order) => movedCode(code, order) in theory.drawings);
  const least = movedCode(code, back);
  const order = inverse(back);
  const [scene, essential, advice] = theory.drawings[least];
  return { order, scene, advice, essential: essential === null ? null : movedCode(essential, order), ...theory.classes[least] };
}

// Numbers

function exponentsOf(essential) {
  const { exponents, order } = lookUp(essential);
  return exponents.map(([set, power]) => [movedSet(set, order), power]);
}

function ratio(before, after) {
  const powers = new Map(exponentsOf(after));
  for (const [set, power] of exponentsOf(before)) powers.set(set, (powers.get(set) ?? 0) - power);
  return [...powers].filter(([, power]) => power);
}

const logProduct = (exponents) => exponents.reduce((sum, [set, power]) => sum + power * marginals[set], 0);
const gainOf = (before, after) => (marginals ? logProduct(ratio(before, after)) : 0);

function number(value, digits, plus = "") {
  const size = Math.abs(value).toLocaleString("en-US", { minimumFractionDigits: digits, maximumFractionDigits: digits });
  return (value < 0 && /[1-9]/.test(size) ? "−" : plus) + size;
}

function odds(logBayesFactor) {
  const size = Math.abs(logBayesFactor) / Math.LN10;
  if (size < 6) return (10 ** size).toLocaleString("en-US", { maximumSignificantDigits: 3 });
  const [mantissa, carry] = (10 ** (size % 1)).toExponential(1).split("e");
  return `${mantissa} × 10${String(Math.floor(size) + Number(carry)).replace(/\d/g, (digit) => "⁰¹²³⁴⁵⁶⁷⁸⁹"[digit])}`;
}

// Words. Names go in last and escaped, so that nothing in one is taken for a slot or for markup.

const STAND_IN = /[\ue000-\ue004]/g;
const pattern = (source) => new RegExp(source.replaceAll("@", STAND_IN.source), "g");
const UNORDERED = pattern("@(,@)+|@ (⫫|and) @|(?<=Add |Remove |Draw |Delete |Turn )@ – @");
const CONDITIONS = pattern("(?<=\\| |given )@(, @)+");
const vertexOf = (standIn) => standIn.charCodeAt(0) - 0xe000;
const standIn = (v) => String.fromCharCode(0xe000 + v);
const escaped = (name) => name.replace(/[&<>"']/g, (sign) => `&#${sign.charCodeAt(0)};`);
const filled = (template, slots) => template.replace(/\{([\w-]+)\}/g, (_, slot) => slots[slot] ?? false);
const byName = (a, b) => (names[vertexOf(a)] < names[vertexOf(b)] ? -1 : 1);

function sorted(run, compare) {
  const inOrder = run.match(STAND_IN).sort(compare);
  return run.replace(STAND_IN, () => inOrder.shift());
}

function named(markup, order = vertices, spellings = names) {
  return markup
    .replace(STAND_IN, (found) => standIn(order[vertexOf(found)]))
    .replace(UNORDERED, (run) => sorted(run))
    .replace(CONDITIONS, (run) => sorted(run, byName))
    .replace(STAND_IN, (found) => escaped(spellings[vertexOf(found)]));
}

const stored = (parts) => parts.map((k) => theory.texts[k]).join("");
const text = (parts, order, slots = {}) => named(filled(stored(parts), slots), order);
const formula = (markup, order) => named(markup, order, given.short) + given.meanings;

function cancelled(exponents) {
  const factor = ([set, power]) => filled(words.marginal, { names: listed(set).map(standIn) }) + (Math.abs(power) > 1 ? `<sup>${Math.abs(power)}</sup>` : "");
  const small = exponents.sort(([a], [b]) => listed(a).length - listed(b).length || a - b);
  const [above, below] = [1, -1].map((sign) => small.filter(([, power]) => sign * power > 0).map(factor).join(" "));
  return formula(filled(words.ratio, { above, below }));
}

// The legal moves of an essential graph, best first: all of them, or those at a pair.
function movesOf(essential, pair = 0) {
  const { order, moves, lists } = lookUp(essential);
  const list = lists[movedSet(pair, inverse(order))];
  const legal = list.moves.map((k) => {
    const target = movedCode(moves[k].scene[0], order);
    return { ...moves[k], order, target, gain: gainOf(essential, target) };
  });
  return { ...list, legal: legal.sort((a, b) => b.gain.toFixed(7) - a.gain.toFixed(7)) };
}

// Two models need not be a `move` apart.
function evidence(before, after, move) {
  const found = (move?.statements ?? []).map((sets) => given.tests?.[sets.map((set) => movedSet(set, move.order)).join(" ")] ?? {});
  const { test = "", conflict } = found.length === 1 ? found[0] : {};
  const cautions = found.length > 1 ? found.map(({ caution }) => caution).join("") : "";
  const symbols = move ? text(move.said, move.order) + test + cautions + formula(stored(move.formula), move.order) : cancelled(ratio(before, after));
  if (!marginals) return symbols;
  const gain = gainOf(before, after);
  const favoured = Number(gain >= 0);
  const headline = conflict ?? words.bands.find(([floor]) => Math.abs(gain) >= floor)[1 + favoured];
  const figures = filled(words.figures[favoured], { value: number(gain, 2, "+"), odds: odds(gain) });
  return headline + figures + filled(words.scale, { value: gain.toFixed(3) }) + symbols;
}

class Explorer {
  steps = [{ code: given.start }];
  at = 0;
  selection = given.selection;
  places = new Map();

  get code() {
    return this.steps[this.at].code;
  }

  select(selection) {
    Object.assign(this, { selection, preview: undefined });
  }

  push(step) {
    if (step.code === this.code) return;
    this.steps.splice(++this.at, Infinity, step);
    this.select([]);
  }

  // Gives a refusal, if there is one.
  edit({ action, key, name, x, y, names: chosen = [] }) {
    const [a, b] = (chosen = chosen.map((each) => names.indexOf(each)));
    if (action === "select") this.select(chosen);
    else if (action === "move") this.places.set(names.indexOf(name), { x, y });
    else if (action === "press") this.press(key);
    else if (action === "undo" || action === "redo") this.jump(this.at + (action === "undo" ? -1 : 1));
    else return b === undefined ? words.fixed : this.draw(action, a, b);
  }

  jump(at) {
    if (!this.steps[at]) return;
    this.at = at;
    this.select([]);
  }

  draw(tool, a, b) {
    const order = [a, b, ...vertices.filter((v) => v !== a && v !== b)];
    const edit = theory.edits[`${tool} ${movedCode(this.code, inverse(order)) & 3}`];
    if (edit.refusal) return text(edit.refusal, order);
    this.push({ ...edit, order, code: (this.code & ~movedCode(3, order)) | movedCode(edit.code, order) });
    if (edit.selects) this.select([a, b]);
  }

  press(key) {
    if (key === "apply") this.push({ ...this.offer, code: this.offer.target, move: this.offer });
    else if (key === "complete") this.push({ ...theory.edits.complete, code: lookUp(this.code).essential });
    else if (key === "all-moves") this.select([]);
    else this.preview = key;
  }

  // The last step, against the latest drawing before it that was a model.
  lastStep(essential) {
    const against = this.steps.findLastIndex(({ code }, k) => k < this.at && code !== this.code && lookUp(code).essential !== null);
    if (against < 0) return "";
    const step = this.steps[this.at];
    const before = lookUp(this.steps[against].code).essential;
    const lead = text(against === this.at - 1 ? step.taken : step.since, step.order, { place: this.at, against });
    if (before === essential) return lead + words.same;
    return lead + evidence(before, essential, step.move ?? movesOf(before).legal.find(({ target }) => target === essential));
  }

  canvas([code, ghosts, marks, groups], order) {
    const looks = new Map([...this.selection.map((v) => 1 << v), setOf(this.selection)].map((set) => [set, given.selected]));
    for (const [set, look] of marks) looks.set(movedSet(set, order), look);
    const look = (part, ...some) => given.looks[looks.get(setOf(some))]?.[part];
    const drawn = movedCode(code | ghosts, order);
    const edges = arcs.flatMap((ends, k) => {
      const edge = k % 2 ? undefined : given.edges[drawn & (3 << k)];
      // A bend is for the layout that the page came with.
      const straight = ends.some((v) => this.places.has(v)) && { smooth: false };
      return edge ? [{ ...edge, ...straight, ...look("edges", ...ends), id: k }] : [];
    });
    const joined = (set) => listed(set).every((a) => listed(set).every((b) => a === b || movedCode(code, order) & (BITS[a][b] | BITS[b][a])));
    const patches = (group) => given.patches.filter(([set]) => !(set & ~movedSet(group, order)) && joined(set)).map(([, patch]) => patch);
    return {
      ...given.canvas,
      nodes: given.canvas.nodes.map((node, v) => ({ ...node, ...this.places.get(v), ...look("nodes", v) })),
      edges,
      patches: groups.map(patches),
      selection: this.selection.map((v) => names[v]),
    };
  }

  view() {
    const { order, essential, advice, ...entry } = lookUp(this.code);
    const taken = essential === null ? "" : this.lastStep(essential);
    const pair = this.selection.length === 2 ? setOf(this.selection) : 0;
    let [scene, moves, weighed] = [entry.scene, text(advice, order), taken];
    this.offer = undefined;
    if (essential === this.code) {
      const list = movesOf(essential, pair);
      const key = this.preview ?? (pair || !taken ? "move-0" : "");
      const [kind, k] = key.split("-");
      const chosen = { move: list.legal, blocked: list.blocked }[kind]?.[k];
      const row = (move, place) => text(move.row, order, { key: `move-${place}`, pressed: move === chosen, gain: filled(words.gain, { value: number(move.gain, 2, "+") }) });
      scene = (this.preview ? chosen : list).scene;
      moves = filled(words.above[Number(list.legal.length !== 1)], { count: list.legal.length });
      moves += list.legal.map(row).join("") + text(list.after, order, { [key]: true });
      this.offer = kind === "move" ? chosen : undefined;
      if (this.offer) weighed = text(chosen.offer, order) + evidence(essential, chosen.target, chosen);
      else weighed = chosen ? text(chosen.why, order) : taken || words.nothing;
    }
    const [code, , , , checks, remarks] = scene;
    const pictured = marginals ? lookUp(movedCode(code, order)).essential : null;
    const value = pictured === null ? "" : number(logProduct(exponentsOf(pictured)), words.digits);
    const score = value && filled(words.likelihood[Number(Boolean(this.preview))], { value });
    return {
      canvas: this.canvas(scene, order),
      about: words.about,
      caption: text(checks, order) + score + text(remarks, order),
      moves,
      evidence: weighed,
      undo: this.at > 0,
      redo: this.at < this.steps.length - 1,
    };
  }
}

const explorer = new Explorer();
const panel = new Panel(document.querySelector("main"), (edit) => {
  const notice = explorer.edit(edit) ?? "";
  panel.show({ ...explorer.view(), notice, answered: edit.token });
});
panel.show({ ...explorer.view(), notice: "" });
// For the browser's console, and the tests.
const classes = Object.keys(theory.classes).map(Number);
window.egviz = { Explorer, ORDERS, classes, lookUp, movedCode, movesOf, score: (essential) => logProduct(exponentsOf(essential)) };
