import { createHash } from "node:crypto";
import { once } from "node:events";
import { createReadStream, createWriteStream } from "node:fs";
import { createServer } from "node:http";
import { pipeline } from "node:stream/promises";
import { getRequestListener, type HttpBindings } from "@hono/node-server";
import { RESPONSE_ALREADY_SENT } from "@hono/node-server/utils/response";
import { type Context, Hono, type MiddlewareHandler } from "hono";
import { bearerAuth } from "hono/bearer-auth";
import { HTTPException } from "hono/http-exception";
import type { Logger } from "pino";
import { z } from "zod";
import { type Job, jobResultSchema } from "../../board/model/job.ts";
import type { CardId } from "../../board/model/repository.ts";
import { clock } from "../../clock.ts";
import { isDiskFull, isDiskFullError, MEGABYTE } from "../../disk.ts";
import type { JobAttachments } from "../../lanes/index.ts";
import type { Secrets } from "../../secrets.ts";
import type { Bundles, GitTokens } from "../../worktrees/index.ts";
import {
  bundleRequestSchema,
  type ClaimReply,
  cardListSchema,
  FENCING_HEADER,
  gitTokenRequestSchema,
  jobUpdateSchema,
  listStartCommits,
  PROTOCOL_VERSION,
  stopSchema,
  workerProfileSchema,
} from "../shared/protocol.ts";
import { RecordFolder, TempBundles } from "../shared/storage.ts";
import type { JobQueue } from "./queue.ts";
import type { RemoteJob } from "./remote-job.ts";
import { RemoteRunner, type RemoteRunnerOptions } from "./runner.ts";

/** The most that GitHub takes in one push. */
const LARGEST_BUNDLE = 2 * 1024 ** 3;

/** No update or result comes near this size. */
const LARGEST_MESSAGE = 16 * 1024 ** 2;

type Routes = Hono<{ Bindings: HttpBindings }>;
type Call = Context<{ Bindings: HttpBindings }>;

export interface WorkerApiOptions extends RemoteRunnerOptions {
  bundles: Bundles;
  gitTokens: GitTokens;
  supplies: JobAttachments;
  secrets: Secrets;
  /** The branch that a job's work is based on. A worker fetches it from GitHub, and so needs less from here. */
  baseBranch?(job: Job): string | null;
  isReclaimed(card: CardId): boolean;
}

interface RouteContext extends WorkerApiOptions {
  runner: RemoteRunner;
  queue: JobQueue;
  tempBundles: TempBundles;
}

/** Opens the `workers` port. A worker tries again after 401 and 5xx. 410 tells it that a job is no longer its own. */
export async function serveWorkers(options: WorkerApiOptions, token: string, queue: JobQueue): Promise<RemoteRunner> {
  const { config, log } = options;
  const server = createServer({ requestTimeout: 0 });
  const runner = new RemoteRunner(options, queue, server);
  const context = { ...options, runner, queue, tempBundles: new TempBundles(config.dataDir) };

  const app: Routes = new Hono();
  app.onError((error, call) => {
    if (error instanceof HTTPException) return error.getResponse();
    log.warn({ err: error, path: call.req.path }, "Could not answer a worker");
    return call.text("The coordinator could not answer. Its log has the cause.", 500);
  });
  // Workers set their clocks by this.
  server.on("request", (_, response) => response.setHeader("date", new Date(clock.now()).toUTCString()));
  app.use("/workers/*", bearerAuth({ token }));
  app.use("/workers/:version{v\\d+}/*", refuseOtherVersions(log));
  const routes = app.basePath(`/workers/v${PROTOCOL_VERSION}`);
  addJoining(routes, context);
  addInputs(routes, context);
  addReports(routes, context);
  routes.post("/reclaimed", async (call) => call.json((await read(call, cardListSchema)).filter(options.isReclaimed)));

  const { host, port } = config.workers;
  server.on("request", getRequestListener(app.fetch, { overrideGlobalObjects: false }));
  await once(server.listen(port, host), "listening").catch((cause: Error) => {
    const fix = "Choose another `workers.port` or `workers.host`.";
    throw new Error(`Cannot listen for workers: ${cause.message}. ${fix}`);
  });
  log.info({ host, port: runner.port }, "Listening for workers");
  return runner;
}

function refuseOtherVersions(log: Logger): MiddlewareHandler {
  const logged = new Set<string>();
  return async (call, next) => {
    const version = Number(call.req.param("version")?.slice(1));
    if (version === PROTOCOL_VERSION) return next();
    const address = call.env.incoming.socket.remoteAddress;
    const older = version < PROTOCOL_VERSION ? "worker" : "coordinator";
    const cause = `The worker speaks protocol ${version}, and the coordinator protocol ${PROTOCOL_VERSION}.`;
    const message = `${cause} Upgrade Laneway on the ${older}, keeping its data folder, so that both run one release.`;
    if (!logged.has(`${address} ${version}`)) log.warn({ address }, `Refused a worker. ${message}`);
    logged.add(`${address} ${version}`);
    // A worker of protocol 1 deletes a result that is refused with 426. After 503 it keeps it until it is upgraded.
    return call.text(message, /\/jobs\/[^/]+\/(?!claim$)/.test(call.req.path) ? 503 : 426);
  };
}

/** BullMQ knows who is alive. Joining and leaving only spare the wait for the next poll. */
function addJoining(routes: Routes, { runner, queue, baseBranch }: RouteContext): void {
  routes.post("/join", async (call) => {
    const worker = await read(call, workerProfileSchema);
    queue.setDeparted(worker.id, false);
    await queue.refreshWorkers();
    const isTaken = queue.listWorkers().some(({ name, id }) => name === worker.name && id !== worker.id);
    if (isTaken) return call.text(`Another worker is named ${worker.name}. Give this one its own --name.`, 409);
    return call.body(null, 204);
  });
  routes.post("/leave", async (call) => {
    queue.setDeparted((await read(call, workerProfileSchema)).id, true);
    return call.body(null, 204);
  });
  routes.post("/jobs/:id/claim", async (call) => {
    const worker = await read(call, workerProfileSchema);
    runner.findJob(call.req.param("id"))?.claim(readFencingToken(call), worker);
    const { job } = authorize(runner, call);
    return call.json({ job, base: baseBranch?.(job) ?? null } satisfies ClaimReply);
  });
}

function addInputs(routes: Routes, { runner, tempBundles, bundles, gitTokens, supplies }: RouteContext): void {
  routes.post("/jobs/:id/stop", async (call) => {
    const known = await read(call, stopSchema);
    return call.json({ reason: await authorize(runner, call).waitForStop(known.reason) });
  });
  routes.post("/jobs/:id/token", async (call) => {
    const { rejected } = await read(call, gitTokenRequestSchema);
    return call.json({ token: await gitTokens(authorize(runner, call).job.repository, "read", rejected) });
  });
  routes.post("/jobs/:id/attachments/:name", async (call) => {
    const { job } = authorize(runner, call);
    const name = call.req.param("name");
    if (job.work.kind !== "agent" || !job.work.attachments.includes(name)) return call.text("No such attachment.", 400);
    return call.body(new Uint8Array(await supplies.attachment(job, name)));
  });
  routes.post("/jobs/:id/start", async (call) => {
    const { job } = authorize(runner, call);
    const { have } = await read(call, bundleRequestSchema);
    await requireCommits(bundles, job, listStartCommits(job));
    return tempBundles.use(async (file) => {
      await bundles.create(job.repository.id, listStartCommits(job), file, { exclude: have });
      await pipeline(createReadStream(file), call.env.outgoing);
      return RESPONSE_ALREADY_SENT;
    });
  });
}

/** Updates and results look the job up again after waiting, since it may have ended meanwhile. */
function addReports(routes: Routes, context: RouteContext): void {
  const { runner, bundles, config, secrets } = context;
  // Workers' secrets that turned up in checkpoints are kept, so that a restart cannot let one be pushed.
  const leakedSecrets = new RecordFolder(config.dataDir, "exposures", z.string());
  for (const secret of leakedSecrets.values()) secrets.add(secret);

  routes.post("/jobs/:id/leaked-secrets", async (call) => {
    authorize(runner, call);
    for (const secret of await read(call, z.array(z.string()))) {
      leakedSecrets.save(createHash("sha256").update(secret).digest("hex"), secret);
      secrets.add(secret);
    }
    return call.body(null, 204);
  });
  routes.post("/jobs/:id/checkpoints", async (call) => {
    const remote = authorize(runner, call);
    limitSize(call, LARGEST_BUNDLE);
    const hadRoom = await takeInCheckpoint(context, remote.job, call);
    remote.noteRoom(hadRoom);
    return hadRoom ? call.body(null, 204) : call.text("The coordinator's disk is full.", 507);
  });
  routes.post("/jobs/:id/updates", async (call) => {
    const update = await read(call, jobUpdateSchema);
    const commits = update.events.flatMap((event) => (event.type === "checkpoint" ? event.commit : []));
    await requireCommits(bundles, authorize(runner, call).job, commits);
    authorize(runner, call).applyUpdate(update);
    return call.body(null, 204);
  });
  routes.post("/jobs/:id/result", async (call) => {
    const result = await read(call, jobResultSchema);
    await requireCommits(bundles, authorize(runner, call).job, result.checkpoint === null ? [] : [result.checkpoint]);
    authorize(runner, call).report(result);
    return call.body(null, 204);
  });
}

/** False if the disk has no room for it. The worker then offers it again and again, so that is seen beforehand. */
async function takeInCheckpoint(
  { tempBundles, bundles, config, log }: RouteContext,
  job: Job,
  call: Call,
): Promise<boolean> {
  // It is there twice for a moment: as the bundle, and in the clone.
  if (isDiskFull(config.dataDir, (2 * Number(call.req.header("content-length"))) / MEGABYTE)) return false;
  try {
    await tempBundles.use(async (file) => {
      await pipeline(call.env.incoming, createWriteStream(file));
      await bundles.absorb(job.repository.id, file, job.issue);
    });
    return true;
  } catch (error) {
    if (isDiskFullError(error)) return false;
    log.warn({ err: error, job: job.id }, "Could not take in a worker's checkpoint");
    throw new HTTPException(422, { message: "The coordinator could not take in the bundle. Its log has the cause." });
  }
}

function readFencingToken(call: Call): string {
  const token = call.req.header(FENCING_HEADER);
  if (!token) throw new HTTPException(400, { message: `The ${FENCING_HEADER} header is missing.` });
  return token;
}

/** The fence: gives the job only while it has no result, and only to the delivery that claimed it. */
function authorize(runner: RemoteRunner, call: Call): RemoteJob {
  const jobId = call.req.param("id") ?? "";
  const remote = runner.findJob(jobId);
  if (remote?.accept(readFencingToken(call))) return remote;
  if (runner.awaitsRecovery(jobId)) throw new HTTPException(503, { message: "The coordinator is still starting." });
  throw new HTTPException(410, { message: "This step has ended, or belongs to another worker." });
}

async function requireCommits(bundles: Bundles, job: Job, commits: string[]): Promise<void> {
  const [missing] = commits.length === 0 ? [] : await bundles.missing(job.repository.id, commits);
  if (missing !== undefined) throw new HTTPException(422, { message: `The coordinator lacks commit ${missing}.` });
}

function limitSize(call: Call, largest: number): void {
  const length = call.req.header("content-length");
  if (length === undefined) throw new HTTPException(411, { message: "The request must state its length." });
  if (Number(length) > largest) throw new HTTPException(413, { message: `The limit is ${largest / 1024 ** 2} MB.` });
}

async function read<Value>(call: Call, schema: z.ZodType<Value>): Promise<Value> {
  limitSize(call, LARGEST_MESSAGE);
  const parsed = schema.safeParse(await call.req.json().catch(() => undefined));
  if (!parsed.success) throw new HTTPException(400, { message: z.prettifyError(parsed.error) });
  return parsed.data;
}
