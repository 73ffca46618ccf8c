import { expect, onTestFinished, test, vi } from "vitest";
import { registerApp } from "../../../src/setup/init/registration.ts";
import { startSimulator } from "../../../src/simulator/index.ts";
import { folderWith } from "../../config/folder.ts";
import { launchChromium } from "../dashboard/browser.ts";

test('a double click on "Continue to GitHub" gives one registration', async () => {
  const [simulator, browser] = await Promise.all([startSimulator({ dir: folderWith() }), launchChromium()]);
  onTestFinished(() => Promise.all([browser.close(), simulator.close()]).then(() => {}));
  const page = await browser.newPage();
  const { apiUrl } = simulator.info;
  const request = {
    apiUrl,
    serverVersion: null,
    name: "Twice",
    organization: "acme",
    webhookUrl: null,
    workflows: false,
  };
  const onListening = vi.fn();
  const registered = registerApp(request, { port: 0, onListening, save() {} });
  await page.goto(await vi.waitUntil(() => onListening.mock.lastCall?.[0], { timeout: 60_000 }));

  // GitHub's answer to the first click is still on its way at the second.
  let posts = 0;
  await page.route("**/settings/apps/new?*", async (route) => {
    posts += 1;
    const response = await route.fetch({ maxRedirects: 0 });
    await clicked;
    await route.fulfill({ response });
  });
  const { x, y } = await page.getByRole("button", { name: "Continue to GitHub" }).boundingBox();
  const clicked = page.mouse.dblclick(x + 5, y + 5, { delay: 100 });

  await page.getByText(/is installed|already taken/).waitFor();
  expect([posts, await page.innerText("body")]).toEqual([1, "Twice is installed on acme."]);
  expect((await registered).slug).toBe("twice");
});
