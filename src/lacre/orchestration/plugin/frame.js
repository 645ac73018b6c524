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
  if (!window.frameElement) return;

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
