// Python draws the map and a card for each graph. This shows the card under the pointer and reports clicks.

export default function ({ data, parentElement, setStateValue }) {
  const root = (parentElement.atlas ??= parentElement.appendChild(document.createElement("div")));
  root.className = data.clickable ? "atlas clickable" : "atlas";
  root.innerHTML = `${data.svg}<div class="card" hidden></div>`;
  const card = root.lastElementChild;
  const graphAt = (event) => event.target.closest("[data-graph]")?.dataset.graph;

  root.onpointermove = (event) => {
    const number = graphAt(event);
    card.hidden = number === undefined;
    if (card.hidden) return;
    if (card.dataset.number !== number) card.innerHTML = data.cards[number];
    card.dataset.number = number;
    const box = root.getBoundingClientRect();
    const [x, y] = [event.clientX - box.left, event.clientY - box.top];
    const left = x + 24 + card.offsetWidth < box.width ? x + 24 : x - 24 - card.offsetWidth;
    const top = Math.max(0, Math.min(y - card.offsetHeight / 2, box.height - card.offsetHeight));
    Object.assign(card.style, { left: `${left}px`, top: `${top}px` });
  };
  root.onpointerleave = () => (card.hidden = true);
  root.onclick = (event) => {
    const number = graphAt(event);
    // The time makes a second click on one graph a change of state too.
    if (data.clickable && number !== undefined) setStateValue("click", { number: +number, at: Date.now() });
  };
}
