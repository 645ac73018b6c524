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

  // Airflow leaves the frame as it is when its menu item is clicked again, even on a report.
  const leaving = new AbortController();
  addEventListener("pagehide", () => leaving.abort());
  const goHome = (event) => {
    const [root, rest] = event.target.closest("a")?.href.split("/plugin/studies") ?? [];
    if (rest === "") location.replace(`${root}/lacre/studies`);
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
