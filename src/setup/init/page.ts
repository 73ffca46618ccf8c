import { html } from "hono/html";
import type { Manifest } from "../manifest.ts";

interface Summary {
  name: string;
  organization: string | null;
  webhookUrl: string | null;
}

/** Shows what will be registered. The button posts it to GitHub, which asks once more. */
export function registrationPage(action: string, summary: Summary, manifest: Manifest): ReturnType<typeof html> {
  const permissions = Object.entries(manifest.default_permissions);
  return html`<!doctype html>
<html lang="en">
  <meta charset="utf-8">
  <meta name="viewport" content="width=device-width">
  <meta name="color-scheme" content="light dark">
  <title>Register Laneway</title>
  <style>
    body { font: 1rem/1.5 system-ui, sans-serif; max-width: 36rem; margin: 3rem auto; padding: 0 1rem }
    button { font: inherit; padding: 0.5rem 1rem }
  </style>
  <h1>Register ${summary.name}</h1>
  <p>This makes a private GitHub App for ${summary.organization ?? "your personal account"}. Its key stays on this machine.</p>
  <p>${summary.webhookUrl === null ? "It polls, and gets no webhooks." : `Its webhooks go to ${summary.webhookUrl}.`}</p>
  <h2>Permissions</h2>
  <ul>${permissions.map(([name, level]) => html`<li>${name.replaceAll("_", " ")}: ${level}</li>`)}</ul>
  <form method="post" action="${action}">
    <input type="hidden" name="manifest" value="${JSON.stringify(manifest)}">
    <button>Continue to GitHub</button>
  </form>
  <script>
    // A second click would drop the answer to the first, which has taken the App's name by then.
    const button = document.querySelector("button");
    addEventListener("submit", () => (button.disabled = true));
    addEventListener("pageshow", () => (button.disabled = false));
  </script>
</html>`;
}
