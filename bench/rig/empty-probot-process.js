import { run } from "probot";

await run((app) => app.on("issues", () => {}));
