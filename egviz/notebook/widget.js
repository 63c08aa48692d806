// The kernel owns the work. This passes edits to it, and its views to a Panel.

export default {
  render({ model, el }) {
    const host = el.appendChild(Object.assign(document.createElement("div"), { className: "egviz" }));
    const panel = new Panel(host, (edit) => model.send(edit));
    const show = () => panel.show(model.get("view"));
    model.on("change:view", show);
    show();
    return () => {
      model.off("change:view", show);
      panel.close();
    };
  },
};
