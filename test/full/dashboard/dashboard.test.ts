import type { Browser, BrowserContextOptions, Page } from "playwright-core";
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from "vitest";
import { because } from "../../../src/board/model/reason.ts";
import { commitChange, serve } from "../../dashboard/serve.ts";
import { busyBoard, QUESTION } from "../../reports/busy.ts";
import { DAY, type SampleBoard, SHOP, sampleBoard } from "../../reports/sample.ts";
import { launchChromium } from "./browser.ts";

const PATIENT = { timeout: 20_000 };
const MARKUP = `<img src=x onerror="document.title='broken'">`;
const WIDTHS = { phone: 360, "small laptop": 1024, laptop: 1440, wide: 1920 };

let browser: Browser;

beforeAll(async () => {
  browser = await launchChromium();
});
afterAll(() => browser.close());

async function open(board: SampleBoard, options: BrowserContextOptions = {}, sources = {}) {
  const dashboard = await serve(board, sources);
  const context = await browser.newContext({ viewport: { width: 1440, height: 900 }, ...options });
  onTestFinished(() => context.close());
  const page = await context.newPage();
  const problems: string[] = [];
  page.on("pageerror", (error) => problems.push(error.message));
  page.on("console", (message) => message.type() === "error" && problems.push(message.text()));
  page.on("request", (request) => request.url().startsWith(dashboard.origin) || problems.push(request.url()));
  await page.goto(dashboard.url);
  await showsStatus(page, "Live");
  return { dashboard, page, problems };
}

function showsStatus(page: Page, status: string) {
  return page.getByRole("status").getByText(status).waitFor();
}

function focused(page: Page) {
  return page.evaluate(() => document.activeElement?.id);
}

describe("the dashboard in Chromium", () => {
  it("takes the token out of the address, survives a reload, and stays locked for another browser", async () => {
    const board = sampleBoard();
    board.card(1);
    const { dashboard, page } = await open(board);
    expect(page.url()).toBe(`${dashboard.origin}/`);
    await page.getByRole("link", { name: "Task 1" }).click();
    await page.reload();
    await page.getByRole("heading", { name: "Task 1" }).waitFor();
    await page.goBack();
    await page.getByRole("heading", { name: "Board", exact: true }).waitFor();

    const stranger = await browser.newPage();
    await stranger.goto(dashboard.origin);
    await stranger.getByRole("status").getByText("Locked").waitFor();
    expect(await stranger.content()).not.toContain("Task 1");
    await stranger.close();
  });

  it("refuses only the link whose token was cut off, and says why", async () => {
    const { dashboard, page } = await open(sampleBoard());
    await page.goto(dashboard.url.slice(0, -5));
    await showsStatus(page, "Locked");
    await page.getByText("The link may have been cut off").waitFor();
    await page.getByRole("link", { name: "To the board" }).click();
    await showsStatus(page, "Live");
  });

  it("moves a card live without taking the focus from it, and carries on after a restart", async () => {
    const board = sampleBoard();
    board.card(1);
    const { dashboard, page } = await open(board);
    await page.locator("#card-1-1").focus();
    board.card(1, { column: "review", reason: because("review", { pullRequest: 2 }) });
    await page.locator("#review #card-1-1").waitFor();
    expect([await focused(page), await page.title()]).toEqual(["card-1-1", "(1) Board · Laneway"]);

    await dashboard.close();
    await showsStatus(page, "Offline");
    await serve(board);
    await showsStatus(page, "Live");
  });

  it("says since when the server has hung, a proxy has answered for it, or GitHub has been silent", async () => {
    const board = sampleBoard();
    board.card(1);
    let since = null;
    const { dashboard, page } = await open(board, {}, { unreachableSince: () => since });
    const hung = [];
    let intercept = (route) => hung.push(route);
    await page.route(`${dashboard.origin}/`, (route) => intercept(route));
    await page
      .getByRole("alert")
      .getByText(/Laneway is not answering.*not been updated since \d+:\d\d/)
      .waitFor();
    await showsStatus(page, "Offline");

    intercept = (route) => route.fulfill({ status: 502, contentType: "text/html", body: "<main>Bad Gateway</main>" });
    await Promise.all(hung.map((route) => intercept(route).catch(() => {})));
    await page
      .getByRole("alert")
      .getByText(/status 502.*not been updated since/)
      .waitFor();
    expect(await page.locator("#card-1-1").isVisible()).toBe(true);

    since = Date.parse("2026-03-23T05:00Z");
    intercept = (route) => route.continue();
    await showsStatus(page, "Behind GitHub");
    await page.getByText("GitHub has not answered since 2026-03-23 05:00 UTC").waitFor();
    expect(await page.getByRole("alert").count()).toBe(0);
  });

  it("shows what needs a person whole, and every column, at each width and in the dark", async () => {
    const { page, problems } = await open(busyBoard(), { colorScheme: "dark" });
    const waiting = page.getByRole("region", { name: "Needs you" });
    expect(await waiting.getByText(/^acme\/shop#/).allTextContents()).toEqual(
      ["#3 · codex", "#2 · claude", "#4 · codex", "#1 · codex"].map((each) => `acme/shop${each}`),
    );
    const colourOf = (locator) => locator.evaluate((element) => getComputedStyle(element).getPropertyValue("--tone"));
    for (const failure of [waiting.getByText("Checks failed: test"), page.locator("#card-1-2")])
      expect(await colourOf(failure)).toBe(await colourOf(page.locator("#blocked")));

    for (const [name, width] of Object.entries(WIDTHS)) {
      await page.setViewportSize({ width, height: 800 });
      const cutOff = await page
        .locator(".column, .counts a, .waiting-list :is(.why, .next, .evidence)")
        .evaluateAll((all) =>
          all
            .filter((each) => {
              const { width, right } = each.getBoundingClientRect();
              return width === 0 || right > innerWidth || each.scrollHeight > each.clientHeight + 1;
            })
            .map((each) => each.textContent),
        );
      expect(cutOff, name).toEqual([]);
      const question = await waiting.getByText(QUESTION).boundingBox();
      expect(question.y + question.height, name).toBeLessThan(800);
    }
    expect(problems).toEqual([]);
  });

  it("reaches the oldest of 41 cards and of 105 runs, keeps each search in the address, and keeps the place on Back", async () => {
    const board = sampleBoard();
    board.store.transaction(() => {
      for (let issue = 1; issue <= 41; issue++) board.merged(issue);
      board.run(board.merged(1, { title: "The oldest" }), { ago: 90 * DAY, outcome: "failed" });
      const card = board.merged(2);
      for (let run = 0; run < 110; run++) board.run(card, { lane: run < 104 ? "codex" : "claude" });
    });
    const { dashboard, page, problems } = await open(board, { viewport: { width: 1024, height: 600 } });
    const address = () => page.url().slice(dashboard.origin.length);
    const place = () => page.evaluate(() => [scrollY, document.activeElement.id]);

    await page.getByRole("link", { name: "Show all 41" }).click();
    const tile = page.locator("#card-1-7");
    await tile.focus();
    await tile.scrollIntoViewIfNeeded();
    const before = await place();
    expect(before[0]).toBeGreaterThan(200);
    await page.keyboard.press("Enter");
    await page.getByRole("heading", { name: "Task 7" }).waitFor();
    await page.goBack();
    await expect.poll(place, PATIENT).toEqual(before);

    await page.getByRole("link", { name: "Next" }).click();
    await page.getByText("The oldest").waitFor();
    expect(address()).toBe("/?column=done&page=2");
    await page.keyboard.press("/");
    await page.keyboard.type("task 30");
    await expect.poll(() => page.locator(".tile strong").allTextContents(), PATIENT).toEqual(["Task 30"]);
    expect([address(), await focused(page)]).toEqual(["/?column=done&q=task+30", "search"]);
    await page.goBack();
    await page.getByText("The oldest").waitFor();
    expect(await page.getByRole("searchbox").inputValue()).toBe("");

    await page.getByRole("link", { name: "Runs" }).click();
    await page.getByText("111 runs").waitFor();
    await page.getByLabel("Filter by lane").selectOption("codex");
    await page.getByText("105 runs").waitFor();
    await page.getByRole("link", { name: "Last" }).click();
    await page.getByText("The oldest").waitFor();
    await page.getByLabel("Filter by outcome").selectOption("failed");
    await page.getByText("1 run,").waitFor();
    expect(address()).toBe("/runs?lane=codex&outcome=failed");
    expect(problems).toEqual([]);
    await page.reload();
    expect(await page.getByLabel("Filter by outcome").inputValue()).toBe("failed");
  });

  it("streams a log as text, each line once, and keeps it when the run ends", async () => {
    const board = sampleBoard();
    const run = board.running(1, { title: MARKUP });
    board.logs.append(run.id, `\x1b[32m${MARKUP}\x1b[0m\n`);
    const { page, problems } = await open(board);
    await page.locator("#card-1-1").click();
    const log = page.getByRole("region", { name: "Log", exact: true });
    await expect.poll(() => log.textContent(), PATIENT).toBe(`${MARKUP}\n`);

    board.logs.append(run.id, "second\n");
    board.finish(run);
    await page.getByText("Changed", { exact: true }).first().waitFor();
    await expect.poll(() => log.textContent(), PATIENT).toBe(`${MARKUP}\nsecond\n`);
    expect(await page.locator("main img").count()).toBe(0);
    expect(problems).toEqual([]);
  });

  it("works by keyboard alone", async () => {
    const board = sampleBoard();
    for (const issue of [1, 2]) board.card(issue);
    board.run(board.merged(3), { handoff: await commitChange(board, "old\n", "new\n") });
    board.card(4, { column: "blocked", reason: because("stopped", { by: "maintainer" }) });
    const { page } = await open(board, { permissions: ["clipboard-read", "clipboard-write"] });

    for (const key of ["Tab", "Enter"]) await page.keyboard.press(key);
    expect(await focused(page)).toBe("main");
    while ((await focused(page)) !== "open-1-4") await page.keyboard.press("Tab");
    for (const key of ["Tab", "Enter"]) await page.keyboard.press(key);
    await page.getByText("Copied /lane retry").waitFor();
    expect(await page.evaluate(() => navigator.clipboard.readText())).toBe("/lane retry");
    while ((await focused(page)) !== "card-1-2") await page.keyboard.press("Tab");
    await page.keyboard.press("ArrowDown");
    expect(await focused(page)).toBe("card-1-1");
    for (const key of ["ArrowRight", "ArrowRight", "Enter"]) await page.keyboard.press(key);
    await page.getByRole("heading", { name: "Task 3" }).waitFor();
    await page.getByRole("link", { name: "Diff" }).press("Enter");
    await page.getByText("+new").waitFor();

    await page.locator("summary").press("Enter");
    board.merged(3, { title: "Renamed" });
    await page.getByRole("heading", { name: "Renamed" }).waitFor();
    expect(await page.getByText("+new").isVisible()).toBe(false);
  });

  it("follows the system's theme until the reader picks one", async () => {
    const { page } = await open(sampleBoard(), { colorScheme: "dark" });

    async function isDark() {
      const colour = await page.evaluate(() => getComputedStyle(document.body).backgroundColor);
      return Number(/\d+/.exec(colour)?.[0]) < 128;
    }

    expect(await isDark()).toBe(true);
    await page.getByRole("button", { name: "Switch between light and dark" }).click();
    await page.reload();
    expect(await isDark()).toBe(false);
  });

  it("fits every page on a phone, with no error and no request to anywhere else", async () => {
    const board = sampleBoard();
    const long = "unbroken".repeat(30);
    const workspaces = [{ repositoryId: SHOP, key: long, kind: "worktree" } as const];
    const handoff = { ...(await commitChange(board, "old\n", `${long}\n`)), agent: { summary: long } };
    board.run(board.merged(1, { title: long, branch: long, workspaces }), { handoff });
    board.running(2, { title: long }, { activity: long });
    const { page, problems } = await open(board, { viewport: { width: 360, height: 740 }, hasTouch: true });

    const links = ["/runs", "/lanes", "/workspaces", "/report", "/", "/cards/1/1", "/cards/1/1?view=diff"];
    for (const link of links) {
      const before = await page.locator("main").innerHTML();
      await page.locator(`a[href="${link}"]`).last().tap();
      await expect.poll(() => page.locator("main").innerHTML(), PATIENT).not.toBe(before);
      expect(await page.evaluate(() => document.documentElement.scrollWidth), link).toBe(360);
    }
    expect(problems).toEqual([]);
  });
});
