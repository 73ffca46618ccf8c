// Writes the JSON Schemas and the tables of docs/configuration.md from the schemas in the code.
import { readFileSync, writeFileSync } from "node:fs";
import { generatedFiles } from "../dist/setup/reference.js";

const files = generatedFiles((path) => readFileSync(path, "utf8"));
for (const [path, text] of Object.entries(files)) writeFileSync(path, text);
