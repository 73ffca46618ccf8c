/** The system's theme holds until the button is pressed. */
export function offerThemes(button) {
  const root = document.documentElement;
  root.dataset.theme = localStorage.getItem("theme") ?? "";
  button.addEventListener("click", () => {
    const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
    const chosen = (root.dataset.theme || system) === "dark" ? "light" : "dark";
    root.dataset.theme = chosen === system ? "" : chosen;
    localStorage.setItem("theme", root.dataset.theme);
  });
}
