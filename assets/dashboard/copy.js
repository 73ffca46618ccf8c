const SHOWN_MS = 2500;

/** A command is a button that copies it. */
export function offerCopying(toast) {
  let hiding;
  document.addEventListener("click", async (event) => {
    const button = event.target.closest("button.command");
    if (!button) return;
    try {
      await navigator.clipboard.writeText(button.textContent);
      toast.textContent = `Copied ${button.textContent}`;
    } catch {
      // Over plain HTTP to another machine, a page gets no clipboard.
      getSelection().selectAllChildren(button);
      toast.textContent = "The command is selected. Copy it with your keyboard.";
    }
    clearTimeout(hiding);
    hiding = setTimeout(() => toast.replaceChildren(), SHOWN_MS);
  });
}
