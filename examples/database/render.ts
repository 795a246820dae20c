// A database operator as one pure function. It does no I/O: kubeplan reads what `derive` asks for, and makes its calls.
import { call, hold, type ApiObject, type Desired, type Live, type Ref } from "kubeplan";
import { MAX_INSTANCES, type Database } from "./crd.js";

const DEPENDS_ON = "config.kubernetes.io/depends-on";

export function render(owner: Database): Desired<Database> {
  const { name, namespace } = owner.metadata;
  const { version, instances, storage, users = [], rotate, paused } = owner.spec;

  const named = (apiVersion: string, kind: string, part: string) => ({ apiVersion, kind, name: `${name}-${part}` });
  const [service, peers, admin, connection] = [
    named("v1", "Service", "rw"),
    named("v1", "Service", "peers"),
    named("v1", "Secret", "admin"),
    named("v1", "Secret", "connection"),
  ];
  const [migration, app] = [named("batch/v1", "Job", "migrate"), named("apps/v1", "Deployment", "app")];
  const webhook = named("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", `in-${namespace}`);
  const all = Array.from({ length: MAX_INSTANCES }, (_, index) => named("apps/v1", "StatefulSet", `${index}`));
  const [primary, wanted] = [all.slice(0, 1), all.slice(0, instances)];

  const object = ({ apiVersion, kind, name }: Ref, content: object, annotations = {}) => ({
    apiVersion,
    kind,
    metadata: { name, annotations },
    ...content,
  });
  const after = (...refs: Ref[]) => ({
    [DEPENDS_ON]: refs
      .map((ref) => `${ref.apiVersion.split("/")[0]}/namespaces/${namespace}/${ref.kind}/${ref.name}`)
      .join(","),
  });
  const pod = (image: string, secret: Ref, labels = {}, more = {}) => ({
    metadata: { labels },
    spec: {
      containers: [
        { name: "main", image: `example.com/${image}:${version}`, envFrom: [{ secretRef: { name: secret.name } }] },
      ],
      ...more,
    },
  });
  const job = (image: string) => ({
    spec: {
      backoffLimit: 0,
      ttlSecondsAfterFinished: 0,
      template: pod(image, connection, {}, { restartPolicy: "Never" }),
    },
  });

  const instance = (ref: Ref) => {
    const labels = { database: name, instance: ref.name };
    const data = {
      metadata: { name: "data" },
      spec: { accessModes: ["ReadWriteOnce"], resources: { requests: { storage } } },
    };
    const spec = {
      serviceName: peers.name,
      selector: { matchLabels: labels },
      template: pod("database", admin, labels),
      volumeClaimTemplates: [data],
    };
    // With `recreate`, a larger template grows the claims, and the pods keep running.
    return object(ref, { spec }, { "kubeplan/recreate": "true" });
  };

  // The server gets a new password first, and then the application does.
  const credentials = (live: Live<unknown>) => {
    const at = { secret: admin.name, key: "password" };
    const input = { before: live.previous(at), now: live.generated({ ...at, rotate }) };
    const change = call("changePassword", { input, after: primary });
    const address = live.get<{ spec: { clusterIP?: string } }>(service)?.spec.clusterIP;
    if (address === undefined || !live.result(change))
      return [change, hold(connection, "the server does not accept its password yet")];
    return [change, object(connection, { stringData: { url: `postgres://admin:${input.now}@${address}:5432/app` } })];
  };

  const userOf = (live: Live<unknown>, user: string) => {
    const password = live.generated({ secret: `${name}-users`, key: user, keep: false });
    return call("createUser", { id: user, input: { password }, after: [...primary, peers], undo: "dropUser" });
  };

  const webhookOf = (live: Live<unknown>) => {
    const caBundle = live.get<{ data?: Record<string, string> }>(named("v1", "Secret", "ca"))?.data?.["ca.crt"];
    if (caBundle === undefined) return hold(webhook, "the CA has not been issued yet");
    const clientConfig = { caBundle, service: { namespace, name: service.name } };
    const settings = { admissionReviewVersions: ["v1"], sideEffects: "None", failurePolicy: "Ignore" };
    return object(webhook, { webhooks: [{ name: "schemas.example.com", clientConfig, ...settings }] });
  };

  const drained = (live: Live<unknown>, ref: Ref, index: number) => {
    const surplus = index < instances ? undefined : live.get<ApiObject & { status?: { readyReplicas?: number } }>(ref);
    // An instance that does not run has no sessions.
    if (!surplus?.status?.readyReplicas) return [];
    const drain = call("drain", { id: `${index}`, input: owner.metadata.generation });
    return live.result(drain) ? [drain] : [drain, hold(ref, "it is being drained")];
  };

  const labels = { app: name };
  return {
    manager: "database-operator",
    owner,
    paused,
    standardConditions: true,
    objects: [
      object(service, { spec: { selector: { instance: `${name}-0` }, ports: [{ port: 5432 }] } }),
      object(peers, { spec: { selector: { database: name }, clusterIP: "None" } }),
      ...wanted.map(instance),
      object(migration, job("migrate"), { "kubeplan/run-once": "true", ...after(...wanted) }),
      object(
        app,
        { spec: { selector: { matchLabels: labels }, template: pod("app", connection, labels) } },
        after(migration),
      ),
    ],
    derive: (live) => [
      ...credentials(live),
      ...users.map((user) => userOf(live, user)),
      ...all.flatMap((ref, index) => drained(live, ref, index)),
      webhookOf(live),
    ],
    stamps: [{ from: [connection], to: app, key: "example.com/connection" }],
    // Instance 0 is the primary, so it goes last.
    rollouts: [{ members: all.toReversed() }],
    finalize: { objects: [object(named("batch/v1", "Job", "backup"), job("backup"))] },
  };
}
