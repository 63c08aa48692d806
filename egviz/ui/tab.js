// Remembers which session on the server is this tab's. The token stays out of the URL, which people share.
export default function ({ data, setStateValue }) {
  document.cookie = "egviz=1; path=/; SameSite=Strict";
  const stored = sessionStorage.getItem("egviz-session");
  if (!data.heard && (data.token === null || (stored && stored !== data.token))) {
    setStateValue("token", { [data.question]: stored ?? "" });
  } else {
    sessionStorage.setItem("egviz-session", data.token);
  }
}
