// The only script of Lacre's pages. It makes a page behave as a part of the UI that frames it.
(() => {
  const { watch, seen } = document.currentScript.dataset;
  if (watch) {
    setInterval(async () => {
      if (document.hidden) return;
      const reply = await fetch(watch).catch(() => null);
      if (reply?.ok && (await reply.text()) !== seen) location.reload();
    }, 3000);
  }
  // A part that is marked `data-live` is fetched again, and replaced when it has changed.
  const refresh = async () => {
    const shown = document.querySelector("[data-live]");
    if (!shown) return;
    const reply = document.hidden ? null : await fetch(location.href).catch(() => null);
    if (reply?.ok) {
      const page = new DOMParser().parseFromString(await reply.text(), "text/html");
      const fresh = page.querySelector("[data-live]");
      if (fresh && fresh.innerHTML !== shown.innerHTML) shown.replaceWith(fresh);
    }
    setTimeout(refresh, 10000);
  };
  setTimeout(refresh, 10000);
  if (!window.frameElement) return;

  // Airflow ignores a click on the menu item that is open, although its frame may have moved on.
  const home = frameElement.src;
  const leaving = new AbortController();
  addEventListener("pagehide", () => leaving.abort());
  const goHome = (event) => {
    if (event.target.closest("a")?.pathname === parent.location.pathname) location.replace(home);
  };
  parent.document.addEventListener("click", goHome, { capture: true, signal: leaving.signal });

  const theirs = parent.document.documentElement;
  const followTheme = () => {
    document.documentElement.dataset.theme = theirs.classList.contains("dark") ? "dark" : "light";
  };
  followTheme();
  new MutationObserver(followTheme).observe(theirs, { attributeFilter: ["class"] });

  // A link in Airflow's frame cannot load another page around it, so it asks the UI's router.
  addEventListener("click", (event) => {
    const link = event.target.closest("a[data-airflow]");
    if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    parent.history.pushState(null, "", link.href);
    parent.dispatchEvent(new parent.PopStateEvent("popstate"));
  });
})();
