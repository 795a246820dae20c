// A database operator as one pure function. It does no I/O: kubeplan reads what `derive` asks for.
import { hold, type Desired, type Live, type Ref } from "kubeplan";
import { MAX_INSTANCES, type Database } from "./crd.js";

const DEPENDS_ON = "config.kubernetes.io/depends-on";
/** The database puts this on an instance once its data has moved to the others. */
export const DRAINED = "example.com/drained";

export function render(owner: Database): Desired<Database> {
  const { name, namespace } = owner.metadata;
  const { version, instances, storage, rotate, paused } = owner.spec;

  const named = (apiVersion: string, kind: string, part: string) => ({ apiVersion, kind, name: `${name}-${part}` });
  const [service, admin, connection] = [
    named("v1", "Service", "rw"),
    named("v1", "Secret", "admin"),
    named("v1", "Secret", "connection"),
  ];
  const [migration, app] = [named("batch/v1", "Job", "migrate"), named("apps/v1", "Deployment", "app")];
  const webhook = named("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", `in-${namespace}`);
  const all = Array.from({ length: MAX_INSTANCES }, (_, index) => named("apps/v1", "StatefulSet", `${index}`));
  const [wanted, surplus] = [all.slice(0, instances), all.slice(instances)];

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
      serviceName: service.name,
      selector: { matchLabels: labels },
      template: pod("database", admin, labels),
      volumeClaimTemplates: [data],
    };
    // With `recreate`, a larger template grows the claims, and the pods keep running.
    return object(ref, { spec }, { "kubeplan/recreate": "true" });
  };

  const connectionOf = (live: Live<unknown>) => {
    const password = live.generated({ secret: admin.name, key: "password", rotate });
    const address = live.get<{ spec: { clusterIP?: string } }>(service)?.spec.clusterIP;
    if (address === undefined) return hold(connection, "the Service has no address yet");
    return object(connection, { stringData: { url: `postgres://admin:${password}@${address}:5432/app` } });
  };

  const webhookOf = (live: Live<unknown>) => {
    const caBundle = live.get<{ data?: Record<string, string> }>(named("v1", "Secret", "ca"))?.data?.["ca.crt"];
    if (caBundle === undefined) return hold(webhook, "the CA has not been issued yet");
    const clientConfig = { caBundle, service: { namespace, name: service.name } };
    const settings = { admissionReviewVersions: ["v1"], sideEffects: "None", failurePolicy: "Ignore" };
    return object(webhook, { webhooks: [{ name: "schemas.example.com", clientConfig, ...settings }] });
  };

  const undrained = (live: Live<unknown>) =>
    surplus
      .filter((ref) => live.get(ref) !== undefined && live.get(ref)?.metadata.annotations?.[DRAINED] !== "true")
      .map((ref) => hold(ref, "it still has data"));

  const labels = { app: name };
  return {
    manager: "database-operator",
    owner,
    paused,
    standardConditions: true,
    objects: [
      object(service, { spec: { selector: { database: name }, ports: [{ port: 5432 }] } }),
      ...wanted.map(instance),
      object(migration, job("migrate"), { "kubeplan/run-once": "true", ...after(...wanted) }),
      object(
        app,
        { spec: { selector: { matchLabels: labels }, template: pod("app", connection, labels) } },
        after(migration),
      ),
    ],
    derive: (live) => [connectionOf(live), webhookOf(live), ...undrained(live)],
    stamps: [
      ...wanted.map((to) => ({ from: [admin], to, key: "example.com/password" })),
      { from: [connection], to: app, key: "example.com/connection" },
    ],
    // Instance 0 is the primary, so it goes last.
    rollouts: [{ members: all.toReversed() }],
    finalize: { objects: [object(named("batch/v1", "Job", "backup"), job("backup"))], calls: ["deregister"] },
  };
}
