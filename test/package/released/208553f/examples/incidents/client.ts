// The kind of thin client that a hand-written reconciler uses.
import type { ApiObject, Ref, Send } from "kubeplan";

export type Manifest = {
  readonly apiVersion: string;
  readonly kind: string;
  readonly metadata: { readonly name: string; readonly namespace?: string };
};
type Body = Manifest & Readonly<Record<string, unknown>>;

export class Client {
  readonly #send: Send;
  readonly #manager: string;

  constructor(send: Send, manager: string) {
    this.#send = send;
    this.#manager = manager;
  }

  async get(ref: Ref): Promise<ApiObject | undefined> {
    return this.#call("GET", pathOf(ref));
  }

  async apply(object: Body, subresource = "", manager = this.#manager): Promise<ApiObject> {
    const path = `${pathOf({ ...object, ...object.metadata })}${subresource}?fieldManager=${manager}&force=true`;
    const stored = await this.#call("PATCH", path, object, "application/apply-patch+yaml");
    if (stored === undefined) throw new Error(`${path} was not found`);
    return stored;
  }

  async patch(ref: Ref, patch: object): Promise<void> {
    await this.#call("PATCH", `${pathOf(ref)}?fieldManager=${this.#manager}`, patch, "application/merge-patch+json");
  }

  /** Deletes the objects of a kind that `owner` owns and that are not in `wanted`. */
  async prune(type: Omit<Ref, "name">, owner: ApiObject, wanted: readonly Manifest[]): Promise<void> {
    const page = await this.#call<{ items: ApiObject[] }>("GET", pathOf({ ...type, name: "" }).slice(0, -1));
    for (const { metadata } of page?.items ?? []) {
      const isOurs = metadata.ownerReferences?.some(({ uid }) => uid === owner.metadata.uid);
      const isWanted = wanted.some((each) => each.kind === type.kind && each.metadata.name === metadata.name);
      if (isOurs && !isWanted) await this.#call("DELETE", pathOf({ ...type, name: metadata.name }));
    }
  }

  async #call<T = ApiObject>(
    method: string,
    path: string,
    body?: object,
    type = "application/json",
  ): Promise<T | undefined> {
    const reply = await this.#send({
      method,
      path,
      headers: { "content-type": type },
      ...(body && { body: JSON.stringify(body) }),
    });
    if (reply.status >= 300 && reply.status !== 404) throw new Error(`${method} ${path} gave ${reply.status}`);
    return reply.status === 404 ? undefined : (JSON.parse(reply.body) as T);
  }
}

function pathOf({ apiVersion, kind, namespace, name }: Ref): string {
  const root = apiVersion === "v1" ? "/api/v1" : `/apis/${apiVersion}`;
  return `${root}${namespace ? `/namespaces/${namespace}` : ""}/${kind.toLowerCase()}s/${name}`;
}

export function ownedBy<T extends Manifest>(
  { apiVersion, kind, metadata: { name, uid, namespace } }: ApiObject,
  object: T,
): T {
  return { ...object, metadata: { namespace, ...object.metadata, ownerReferences: [{ apiVersion, kind, name, uid }] } };
}

export function withStatus({ apiVersion, kind, metadata: { name, namespace } }: ApiObject, status: object): Body {
  return { apiVersion, kind, metadata: { name, namespace }, status };
}
