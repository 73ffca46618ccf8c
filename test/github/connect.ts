import { beforeAll } from "vitest";
import { operatorSchema } from "../../src/config/operator.ts";
import { connectGitHub, createProbotFor } from "../../src/github/index.ts";
import { useGitHub } from "../simulator/github.ts";

export { REPO } from "../simulator/github.ts";

export function settingsFor({ apiUrl, privateKey, pace = {}, projectsToken = undefined }) {
  const known = [];
  return {
    probot: createProbotFor({ appId: 1, privateKey, webhookSecret: "secret", apiUrl }),
    config: operatorSchema.parse({ github: { writeGap: "0s", writesPerMinute: 5000, writesPerHour: 5000, ...pace } }),
    secrets: {
      add: (value) => known.push(value),
      addToken: (value) => known.push(value),
      values: () => known,
      redact: (text) => text,
    },
    projectsToken,
  };
}

/** A simulated GitHub, with `port` connected to it and `repository` as the sweep would find it. */
export function useConnection(options = {}) {
  const hub = useGitHub({ webhookUrl: undefined, ...options });
  beforeAll(async () => {
    hub.settings = (changes) => settingsFor({ apiUrl: hub.info.apiUrl, privateKey: hub.pem, ...changes });
    hub.connect = (changes) => connectGitHub(hub.settings(changes));
    hub.port = await hub.connect();
    hub.find = async (fullName) =>
      (await hub.port.repositories(hub.installation.id)).find((entry) => entry.fullName === fullName);
    hub.addRepository = (name) => hub.find(hub.world.addRepository({ owner: "acme", name }).repo);
    hub.repository = await hub.find("acme/shop");
    hub.read = (issue, pullRequest = null) => hub.port.read(hub.repository, issue, pullRequest);
    hub.write = (write) => hub.port.write(hub.repository, write, "state");
    /** The App's calls during an action. */
    hub.calls = async (action) => {
      const before = hub.requests.length;
      await action();
      return hub.requests.slice(before);
    };
  });
  return hub;
}
