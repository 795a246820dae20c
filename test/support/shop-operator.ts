// A correct operator on plain `fetch`, with informers and a work queue. A trait gives it one bug, or one awkward habit.
import { createHash, randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { crd, OPEN } from "./manifests.js";

/** Each with the law that it breaks. */
export const BUGS = {
  "ignores a field": "effective",
  "never updates": "converges",
  "never prunes": "converges",
  "leaves a former aisle the shop's password": "converges",
  "merges, and so never removes a key": "converges",
  "writes its status once": "converges",
  "sets no owner reference": "converges",
  "never removes its finalizer": "converges",
  "writes the time on every pass": "converges",
  "changes a selector": "converges",
  "does not watch its Deployment": "wakes",
  "does not retry": "wakes",
  "does not list again after 410": "wakes",
  "ignores the deletion of a child": "wakes",
  "records a generation before its work": "crash-safe",
  "adds its finalizer last": "crash-safe or converges",
  "remembers what to prune in memory": "crash-safe",
  "writes a password to two Secrets, once each": "crash-safe",
  "makes a Job on every start": "idempotent",
  "adds to a total on every pass": "idempotent",
  "makes a new password on every pass": "keeps-data",
  "stamps its pods with its start": "keeps-running",
  "draws a new nonce for its pods after a failure": "keeps-running",
  "annotates its pods after a failure": "keeps-running",
  "takes an owner without a status for one without a password": "keeps-data",
  "never updates a URL that holds its password": "converges",
  "replaces its Deployment to change it": "harmless",
  "prunes other owners' children": "harmless",
  "prunes other owners' aisles that it lacks itself": "harmless",
  "keeps a URL when its password is made again": "converges",
  "knows an owner by name and generation": "wakes",
} as const;

export const HABITS = [
  "debounces",
  "starts slowly",
  "polls",
  "renews a Lease and sends Events",
  "writes a heartbeat",
  "records its start",
  "registers itself under a random name",
  "runs a Job for each generation",
  "keeps a history in its status",
  "backs off for seconds",
  "names a child by its owner's uid",
  "declines to shrink",
  "keeps the passwords of former aisles",
  "puts its password in a URL, and a checksum of that on its pods",
] as const;

export type Trait = "only reports" | keyof typeof BUGS | (typeof HABITS)[number];

const properties = {
  replicas: { type: "integer", minimum: 1 },
  greeting: { type: "string" },
  aisles: { type: "array", items: { type: "string" } },
};
export const SHOP_CRD = crd("kubeplan.test", "Shop", {
  spec: { type: "object", required: ["replicas"], properties },
  status: OPEN,
});
export const SHOP = {
  apiVersion: "kubeplan.test/v1",
  kind: "Shop",
  metadata: { name: "corner" },
  spec: { replicas: 2, greeting: "hello", aisles: ["fruit"] },
};

const inDefault = (root: string, plural: string): string => `${root}/namespaces/default/${plural}`;
const SHOPS = inDefault("/apis/kubeplan.test/v1", "shops");
const [MAPS, SECRETS, EVENTS] = ["configmaps", "secrets", "events"].map((each) => inDefault("/api/v1", each)) as [
  string,
  string,
  string,
];
const [DEPLOYMENTS, JOBS] = [inDefault("/apis/apps/v1", "deployments"), inDefault("/apis/batch/v1", "jobs")];
const ROLES = "/apis/rbac.authorization.k8s.io/v1/clusterroles";
const [APPLY, MERGE] = ["application/apply-patch+yaml", "application/merge-patch+json"];
const FINALIZER = "kubeplan.test/role";

export function startShops(kubeconfig: string, trait?: Trait): { stop: () => void } {
  const is = (each: Trait): boolean => trait === each;
  const { server } = JSON.parse(kubeconfig).clusters[0].cluster;
  const stopping = new AbortController();
  const instance = randomUUID().slice(0, 8);
  const send = (method: string, path: string, body?: object, type = "application/json") =>
    fetch(server + path, { method, headers: { "content-type": type }, body: JSON.stringify(body) });
  const call = async (...args: Parameters<typeof send>): Promise<any> => {
    const reply = await send(...args);
    const body = await reply.json();
    if (reply.ok || (reply.status === 404 && args[0] !== "PATCH")) return reply.ok ? body : undefined;
    throw new Error(`${args[0]} ${args[1]}: ${reply.status}`);
  };
  const apply = (path: string, object: any) =>
    call("PATCH", `${path}/${object.metadata.name}?fieldManager=shops&force=true`, object, APPLY);
  const forever = async (work: () => Promise<unknown>, pauseMs: number): Promise<void> => {
    while (!stopping.signal.aborted)
      await work()
        .catch(() => sleep(50))
        .then(() => sleep(pauseMs));
  };
  const memory = new Map<string, any>();

  async function install(shop: any): Promise<object> {
    const { name, uid, generation } = shop.metadata;
    const { replicas, greeting, aisles = [] } = shop.spec;
    if (is("only reports")) return { phase: "Ready" };
    const ownerReferences = [{ apiVersion: shop.apiVersion, kind: "Shop", name, uid, controller: true }];
    const meta = (suffix: string, labels = {}) => ({
      name: name + suffix,
      ownerReferences,
      labels: { shop: name, ...labels },
    });
    const map = (metadata: object, data: object) => ({ apiVersion: "v1", kind: "ConfigMap", metadata, data });

    await apply(ROLES, {
      apiVersion: "rbac.authorization.k8s.io/v1",
      kind: "ClusterRole",
      metadata: { name: `shop-${name}` },
    });
    const login = {
      apiVersion: "v1",
      kind: "Secret",
      metadata: meta("-login"),
      data: { password: btoa(randomUUID() + (is("keeps a URL when its password is made again") ? "+/" : "")) },
    };
    const secret = (suffix: string, stringData: object) => ({ ...login, metadata: meta(suffix), data: {}, stringData });
    if (is("writes a password to two Secrets, once each") && !(await call("GET", `${SECRETS}/${name}-client`)))
      await apply(SECRETS, secret("-client", { url: `shop://clerk:${atob(login.data.password)}@${name}` }));
    const goesByStatus = is("takes an owner without a status for one without a password");
    const seemsNew = goesByStatus && shop.status === undefined && !memory.has(`login ${uid}`);
    if (seemsNew || is("makes a new password on every pass") || !(await call("GET", `${SECRETS}/${name}-login`)))
      memory.set(`login ${uid}`, await apply(SECRETS, login));
    for (const aisle of is("leaves a former aisle the shop's password") ? aisles : []) {
      const { data } = await call("GET", `${SECRETS}/${name}-login`);
      await apply(SECRETS, secret(`-aisle-${aisle}`, { password: atob(data.password) }));
    }
    let stamp: object | undefined = is("stamps its pods with its start") ? { instance } : undefined;
    const isFixed = is("keeps a URL when its password is made again");
    const isStale = isFixed || is("never updates a URL that holds its password");
    if (isStale || is("puts its password in a URL, and a checksum of that on its pods")) {
      const { data } = await call("GET", `${SECRETS}/${name}-login`);
      const url = `shop://clerk:${encodeURIComponent(atob(data.password))}@${name}/${isFixed ? "" : greeting}`;
      if (!isStale || !(await call("GET", `${SECRETS}/${name}-url`))) await apply(SECRETS, secret("-url", { url }));
      if (!isStale) stamp = { checksum: createHash("sha256").update(url).digest("hex") };
    }
    // Each is under a key of one Secret, which lists its keys, and is copied to a Secret of its own.
    for (const aisle of is("keeps the passwords of former aisles") ? aisles : []) {
      const { data } = await call("GET", `${SECRETS}/${name}-login`);
      const key = `aisle-${aisle}`;
      data[key] ??= btoa(randomUUID());
      const annotations = { keys: Object.keys(data).toSorted().join() };
      await apply(SECRETS, { ...login, metadata: { ...login.metadata, annotations }, data });
      await apply(SECRETS, secret(`-${key}`, { password: atob(data[key]) }));
    }

    const settings: any = map(meta(is("names a child by its owner's uid") ? `-${uid.slice(-6)}` : ""), {
      greeting: is("ignores a field") ? "hello" : greeting,
      started: is("records its start") ? `${instance} at ${memory.get("start")}` : undefined,
    });
    if (is("sets no owner reference")) delete settings.metadata.ownerReferences;
    const hasSettings = await call("GET", `${MAPS}/${settings.metadata.name}`);
    if (is("adds to a total on every pass")) settings.data.total = `${Number(hasSettings?.data.total ?? 0) + replicas}`;
    if (hasSettings && is("merges, and so never removes a key"))
      await call("PATCH", `${MAPS}/${name}`, settings, MERGE);
    else if (!hasSettings || !is("never updates")) await apply(MAPS, settings);

    for (const aisle of aisles) await apply(MAPS, map(meta(`-aisle-${aisle}`, { aisle }), { aisle }));
    const selector = is("prunes other owners' children") ? "aisle" : `aisle,shop=${name}`;
    const present = is("remembers what to prune in memory")
      ? (memory.get(name) ?? [])
      : (await call("GET", `${MAPS}?labelSelector=${selector}`)).items.map((each: any) => each.metadata.name);
    const wanted = aisles.map((aisle: string) => `${name}-aisle-${aisle}`);
    for (const each of present)
      if (!wanted.includes(each) && !is("never prunes")) await call("DELETE", `${MAPS}/${each}`);
    memory.set(name, wanted);
    if (is("prunes other owners' aisles that it lacks itself"))
      for (const { metadata: other } of (await call("GET", `${MAPS}?labelSelector=aisle`)).items)
        if (!aisles.includes(other.labels.aisle)) await call("DELETE", `${MAPS}/${other.name}`);

    const labels = { shop: name, size: is("changes a selector") ? `n${replicas}` : undefined };
    const pod = {
      containers: [
        {
          name: "shop",
          image: "example.com/shop:1",
          ...(goesByStatus && { envFrom: [{ secretRef: { name: `${name}-login` } }] }),
        },
      ],
    };
    const live = await call("GET", `${DEPLOYMENTS}/${name}`);
    if (is("draws a new nonce for its pods after a failure"))
      stamp = (!memory.delete("failed") && live?.spec.template.metadata.annotations) || { nonce: randomUUID() };
    if (is("annotates its pods after a failure"))
      stamp =
        memory.delete("failed") && live
          ? { restartedAt: new Date().toISOString() }
          : live?.spec.template.metadata.annotations;
    if (live && live.spec.replicas !== replicas && is("replaces its Deployment to change it"))
      await call("DELETE", `${DEPLOYMENTS}/${name}`);
    if (live?.spec.replicas > replicas && is("declines to shrink"))
      return { conditions: [{ type: "Ready", status: "False", reason: "CannotShrink" }] };
    const { status = {} } = await apply(DEPLOYMENTS, {
      apiVersion: "apps/v1",
      kind: "Deployment",
      metadata: meta(""),
      spec: {
        replicas,
        selector: { matchLabels: labels },
        template: { metadata: { labels, annotations: stamp }, spec: pod },
      },
    });

    const job = (metadata: object) =>
      call("POST", JOBS, { metadata, spec: { template: { spec: { ...pod, restartPolicy: "Never" } } } });
    if (is("makes a Job on every start") && !memory.has(uid))
      memory.set(uid, await job({ ownerReferences, generateName: "stock-" }));
    if (is("runs a Job for each generation") && !(await call("GET", `${JOBS}/${name}-stock-${generation}`)))
      await job(meta(`-stock-${generation}`));

    const isReady = status.readyReplicas === replicas;
    const history = shop.status?.history ?? [];
    return {
      conditions: [{ type: "Ready", status: isReady ? "True" : "False", reason: isReady ? "Open" : "Progressing" }],
      replicas: is("writes its status once") ? (shop.status?.replicas ?? replicas) : replicas,
      checked: is("writes the time on every pass") ? new Date().toISOString() : undefined,
      ...(is("keeps a history in its status") && {
        history: [...new Set([...history, `generation ${generation}`])],
        phase: generation === 1 ? "Installed" : "Upgraded",
        revision: generation,
      }),
    };
  }

  async function reconcile(name: string): Promise<void> {
    const at = `${SHOPS}/${name}`;
    const shop = await call("GET", at);
    if (shop === undefined) return;
    const { uid, finalizers, deletionTimestamp, generation } = shop.metadata;
    const setFinalizers = (list: string[]) => call("PATCH", at, { metadata: { uid, finalizers: list } }, MERGE);
    if (deletionTimestamp) {
      await call("DELETE", `${ROLES}/shop-${name}`);
      if (finalizers?.includes(FINALIZER) && !is("never removes its finalizer"))
        await setFinalizers(finalizers.filter((each: string) => each !== FINALIZER));
      return;
    }
    if (!finalizers && !is("adds its finalizer last")) await setFinalizers([FINALIZER]);
    if (is("knows an owner by name and generation") && memory.get(`done ${name}`) === generation) return;
    if (is("records a generation before its work")) {
      if (shop.status?.seen === generation && shop.status.conditions?.[0].status === "True" && !memory.has(uid)) return;
      memory.set(uid, await call("PATCH", `${at}/status`, { status: { seen: generation } }, MERGE));
    }
    const status: any = await install(shop);
    await call("PATCH", `${at}/status`, { metadata: { uid }, status }, MERGE);
    if (!finalizers && is("adds its finalizer last")) await setFinalizers([FINALIZER]);
    if (status.conditions[0].status === "True") memory.set(`done ${name}`, generation);
    if (is("renews a Lease and sends Events"))
      await call("POST", EVENTS, {
        metadata: { generateName: "pass-" },
        involvedObject: { kind: "Shop", namespace: "default", name },
      });
  }

  const queue = new Set<string>();
  let working: Promise<void> | undefined;
  function enqueue(name: string): void {
    queue.add(name);
    working ??= (async () => {
      await sleep(is("debounces") ? 700 : 0);
      for (const each of queue) {
        queue.delete(each);
        const retry = () => {
          memory.set("failed", true);
          setTimeout(enqueue, is("backs off for seconds") ? 2500 : 50, each).unref();
        };
        if (!stopping.signal.aborted) await reconcile(each).catch(() => is("does not retry") || retry());
      }
      working = undefined;
    })();
  }

  function inform(path: string, ownerOf: (object: any) => string | undefined): Promise<void> {
    let version: string | undefined;
    const tell = (object: any): void => void (ownerOf(object) && enqueue(ownerOf(object)!));
    return forever(async () => {
      if (version === undefined) {
        const { items, metadata } = await call("GET", path);
        version = metadata.resourceVersion;
        items.forEach(tell);
        if (is("polls")) {
          version = undefined;
          return sleep(400);
        }
      }
      let text = "";
      for await (const chunk of (await send("GET", `${path}?watch=true&resourceVersion=${version}`)).body!) {
        const lines = (text + Buffer.from(chunk).toString()).split("\n");
        text = lines.pop()!;
        for (const { type, object } of lines.map((line) => JSON.parse(line))) {
          if (type === "ERROR" && is("does not list again after 410")) await new Promise(() => {});
          version = object.metadata.resourceVersion;
          if (type === "ERROR") return;
          if (type !== "DELETED" || !is("ignores the deletion of a child")) tell(object);
        }
      }
    }, 0);
  }

  void (async () => {
    memory.set("start", Date.now());
    const own = (metadata: object, data: object) => ({ apiVersion: "v1", kind: "ConfigMap", metadata, data });
    if (is("registers itself under a random name"))
      await apply(MAPS, own({ name: `instance-${instance}` }, {})).catch(() => {});
    if (is("starts slowly"))
      await call("GET", "/version").then(
        () => sleep(1200),
        () => {},
      );
    const lease = () => ({
      apiVersion: "coordination.k8s.io/v1",
      kind: "Lease",
      metadata: { name: "shops" },
      spec: { holderIdentity: instance, renewTime: new Date().toISOString().replace("Z", "000Z") },
    });
    if (is("renews a Lease and sends Events"))
      void forever(() => apply(inDefault("/apis/coordination.k8s.io/v1", "leases"), lease()), 100);
    let beats = 0;
    if (is("writes a heartbeat"))
      void forever(() => apply(MAPS, own({ name: "heartbeat" }, { beats: `${beats++}` })), 150);
    void inform(SHOPS, ({ metadata }) => metadata.name);
    if (!is("does not watch its Deployment") && !is("polls"))
      void inform(DEPLOYMENTS, ({ metadata }) => metadata.labels?.shop);
    if (is("keeps a URL when its password is made again"))
      void inform(SECRETS, ({ metadata }) => metadata.labels?.shop);
  })();
  return { stop: () => stopping.abort() };
}
