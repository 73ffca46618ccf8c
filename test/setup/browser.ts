const ENTITIES = { "&quot;": '"', "&#39;": "'", "&lt;": "<", "&gt;": ">", "&amp;": "&" };

function attribute(page: string, name: string): string {
  const [, value] = new RegExp(`${name}="([^"]*)"`).exec(page);
  return value.replace(/&[#\w]+;/g, (entity) => ENTITIES[entity]);
}

/** The form on the page that `laneway init` links to. */
export async function openRegistration(link: string) {
  const page = await (await fetch(link)).text();
  const manifest = attribute(page, "value");
  return {
    action: attribute(page, "action"),
    manifest: JSON.parse(manifest),
    /** Follows every redirect unless told otherwise, and so ends with the App installed. */
    submit(redirect: RequestRedirect = "follow") {
      return fetch(this.action, { method: "POST", body: new URLSearchParams({ manifest }), redirect });
    },
  };
}
