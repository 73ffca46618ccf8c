import type { RequestListener } from "node:http";
import { getRequestListener } from "@hono/node-server";
import { type Context, Hono } from "hono";
import { ZodError, z } from "zod";
import { clock } from "../clock.ts";
import { readLog } from "../reports/log.ts";
import { describeDeletedLog } from "../reports/removals.ts";
import { assetRoutes } from "./assets.ts";
import { requireKnownHost, requireToken, restrictAssets } from "./guards.ts";
import type { Metrics } from "./metrics.ts";
import { boardPage, boardQuery } from "./pages/board.ts";
import { cardPages, cardQuery } from "./pages/card.ts";
import { finderQuery } from "./pages/finder.ts";
import { lanesPage } from "./pages/lanes.ts";
import { PERIODS, reportPages } from "./pages/report.ts";
import { runsPage } from "./pages/runs.ts";
import { type Page, problemPage, renderPage } from "./pages/shell.ts";
import type { Sources } from "./pages/sources.ts";
import { workspacesPages } from "./pages/workspaces.ts";

/** The most of a log that one request carries. */
const LOG_SLICE_BYTES = 256 * 1024;

const wholeNumber = z.coerce.number().int().nonnegative();
const cardParams = z.object({ repositoryId: wholeNumber, issue: wholeNumber });
const namedCardParams = z.object({ owner: z.string(), name: z.string(), number: wholeNumber });
const reportQuery = z.object({ days: wholeNumber.pipe(z.literal(PERIODS)).default(PERIODS[0]) });
const logQuery = z.object({ from: wholeNumber.default(0) });

export function createListener(sources: Sources, token: string, startedAt: number): RequestListener {
  const app = new Hono();
  app.use(restrictAssets(), requireKnownHost(sources.config.dashboard.host));
  app.route("/assets", assetRoutes());
  app.use(requireToken(token));
  app.route("/", pageRoutes(sources));

  app.get("/runs/:id/log", (context) => {
    const run = sources.store.runs.get(context.req.param("id"));
    if (!run) return context.notFound();
    const { from } = logQuery.parse(context.req.query());
    const deleted = describeDeletedLog(run);
    if (deleted) return context.json({ text: from === 0 ? deleted : "", next: deleted.length, skipped: false });
    return context.json(readLog(sources.logs.path(run.id), from, LOG_SLICE_BYTES));
  });

  let metrics: Promise<Metrics> | undefined;
  app.get("/metrics", async (context) => {
    metrics ??= import("./metrics.ts").then((module) => module.createMetrics(sources, startedAt));
    const { scrape, contentType } = await metrics;
    return context.text(await scrape(clock.now()), 200, { "content-type": contentType });
  });

  app.notFound((context) => context.html(problemPage("Not found", "Laneway has no such page, card or run."), 404));
  app.onError((error, context) => {
    if (error instanceof ZodError) return context.html(problemPage("Bad address", z.prettifyError(error)), 400);
    return context.html(problemPage("This page failed", error.message), 500);
  });
  return getRequestListener(app.fetch, { overrideGlobalObjects: false });
}

function pageRoutes(sources: Sources): Hono {
  const cardPage = cardPages(sources);
  const reportPage = reportPages(sources);
  const workspacesPage = workspacesPages(sources);

  function show(context: Context, page: Page | null): Response | Promise<Response> {
    return page ? context.html(renderPage(page, sources, clock.now())) : context.notFound();
  }

  return new Hono()
    .get("/", (context) => show(context, boardPage(sources, boardQuery.parse(filledIn(context)), clock.now())))
    .get("/cards/:repositoryId/:issue", async (context) => {
      const id = cardParams.parse(context.req.param());
      return show(context, await cardPage(id, cardQuery.parse(context.req.query()), clock.now()));
    })
    .get("/cards/:owner/:name/:number", async (context) => {
      const { owner, name, number } = namedCardParams.parse(context.req.param());
      const repository = sources.store.repositories.byName(`${owner}/${name}`);
      const card = repository && sources.store.cards.byNumber(repository.id, number);
      return show(context, card && (await cardPage(card, cardQuery.parse(context.req.query()), clock.now())));
    })
    .get("/runs", (context) => show(context, runsPage(sources, finderQuery.parse(filledIn(context)), clock.now())))
    .get("/lanes", (context) => show(context, lanesPage(sources, clock.now())))
    .get("/workspaces", async (context) => show(context, await workspacesPage(clock.now())))
    .get("/report", async (context) =>
      show(context, await reportPage(reportQuery.parse(context.req.query()).days, clock.now())),
    );
}

/** A field that was left empty narrows nothing. */
function filledIn(context: Context): Record<string, string> {
  const fields = Object.entries(context.req.query()).map(([name, value]) => [name, value.trim()]);
  return Object.fromEntries(fields.filter(([, value]) => value !== ""));
}
