// Where the data comes from: the server or, in a report, this file itself.

const embedded = (key) => JSON.parse(byId(`data ${key}`)?.textContent ?? "null");
const settings = embedded("settings");
const SHOWN = 25;

class Refused extends Error {
  constructor({ code, message, fix }) {
    super(message);
    Object.assign(this, { code, fix });
  }
}

const server = {
  token: new URLSearchParams(location.search).get("token"),

  url(path, asked = {}) {
    return `${path}?${new URLSearchParams({ ...asked, token: this.token })}`;
  },

  async call(url, options) {
    const fix = "Start xledger serve again, and open the address that it prints.";
    const reply = await fetch(url, options).then((response) => response.json()).catch(() => ({
      error: { code: "offline", message: "The server does not answer.", fix },
    }));
    if (reply.error) throw new Refused(reply.error);
    return reply;
  },

  view(name, asked) {
    return this.call(this.url(`/api/view/${encodeURIComponent(name)}`, asked));
  },

  act(action) {
    const headers = { "Content-Type": "application/json" };
    return this.call(this.url("/api/act"), { method: "POST", headers, body: JSON.stringify(action) });
  },

  async chartScript() {
    return h("script", { src: this.url("/charts.js") });
  },

  // A browser allows six connections to a server, so one tab listens, and passes on to the others what it hears.
  follow(hear) {
    const others = new BroadcastChannel(this.token);
    others.onmessage = ({ data }) => hear(data);
    const tell = (pulse) => {
      others.postMessage(pulse);
      hear(pulse);
    };
    navigator.locks.request(this.token, () => new Promise(() => {
      const changes = new EventSource(this.url("/api/changes"));
      changes.onmessage = ({ data }) => tell(data);
      changes.onerror = () => tell("lost");
    }));
  },
};

const report = {
  async view(name, asked) {
    const data = asked.at ? null : this[name]?.(asked);
    if (!data) {
      const message = "This report does not hold that view.";
      throw new Refused({ code: "not-held", message, fix: "Run xledger serve, or xledger report --as-of TIME." });
    }
    return { ...settings.frame, data, warnings: [] };
  },

  now: () => embedded("now"),
  stream: (asked) => embedded(`stream ${asked.stream}`),
  flow: (asked) => embedded(`flow ${asked.range ?? embedded("range")}`),
  cost: (asked) => embedded(`cost ${asked.range ?? embedded("range")}`),
  graph: (asked) => embedded(asked.all || asked.of ? "graph all" : "graph open"),

  get cards() {
    return (this.parsedCards ??= embedded("board"));
  },

  scope(asked) {
    const card = Object.values(this.cards).flat().find((each) => [each.name, each.short_id].includes(asked.scope));
    return card && { ...embedded(`scope ${card.name}`), card };
  },

  board(asked) {
    const words = (asked.q ?? "").toLowerCase().replaceAll("ß", "ss").normalize().split(/\s+/).filter(Boolean);
    const hasWords = (card) => words.every((word) => (card.text ??= embedded(`text ${card.name}`)).includes(word));
    const columns = FOLDERS.map((folder) => {
      const found = (this.cards[folder] ?? []).filter((card) => hasWords(card) && (!asked.tag || card.tags.includes(asked.tag)));
      return [folder, { count: found.length, scopes: found.slice(0, asked[folder] ?? SHOWN) }];
    });
    return { columns: Object.fromEntries(columns), tags: embedded("tags") };
  },

  audit(asked) {
    const all = embedded("audit");
    const found = all.findings.filter((each) => !asked.kind || each.kind === asked.kind);
    return { ...all, findings: found.slice(0, asked.limit ?? SHOWN) };
  },

  async chartScript() {
    const packed = new Blob([Uint8Array.from(atob(embedded("charts")), (each) => each.charCodeAt(0))]);
    return h("script", {}, await new Response(packed.stream().pipeThrough(new DecompressionStream("gzip"))).text());
  },
};

const source = settings.live ? server : report;
