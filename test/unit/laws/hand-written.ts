// Small reconcilers that keep one ConfigMap for each name in their owner's list, most of them with a bug.
import type { ApiObject, Send } from "kubeplan";
import type { Reconciler } from "kubeplan/testing";
import { configMap } from "../../support/manifests.js";

const MAPS = "/api/v1/namespaces/default/configmaps";

export function client(send: Send, manager = "mine") {
  const call = async (method: string, path: string, type = "application/json", body?: object): Promise<any> => {
    const reply = await send({ method, path, headers: { "content-type": type }, body: JSON.stringify(body) });
    if (reply.status >= 400 && reply.status !== 404) throw new Error(`${method} gave ${reply.status}`);
    return reply.status === 404 ? undefined : JSON.parse(reply.body);
  };
  return {
    get: (name: string) => call("GET", `${MAPS}/${name}`),
    list: async (): Promise<ApiObject[]> => (await call("GET", `${MAPS}?labelSelector=set%3Dmine`)).items,
    remove: (name: string) => call("DELETE", `${MAPS}/${name}`),
    post: (metadata: object) => call("POST", `${MAPS}?fieldManager=${manager}`, undefined, { metadata }),
    apply: (name: string, data: object = { on: "yes" }) =>
      call("PATCH", `${MAPS}/${name}?fieldManager=${manager}&force=true`, "application/apply-patch+yaml", {
        ...configMap(name, data, { labels: { set: "mine" } }),
      }),
  };
}

const namesOf = (owner: any): string[] => owner.data.names.split(",").filter(Boolean);

/** Right, as long as nobody copies its label and its owner is never outdated or deleted. */
export const sound: Reconciler = async (owner, send) => {
  const api = client(send);
  const [wanted, live] = [namesOf(owner), await api.list()];
  const intact = live.filter((each: any) => each.data?.on === "yes").map(({ metadata }) => metadata.name);
  await Promise.all(wanted.filter((name) => !intact.includes(name)).map((name) => api.apply(name)));
  for (const { metadata } of live) if (!wanted.includes(metadata.name)) await api.remove(metadata.name);
};

/** `sound`, after something that it should not do. */
export const after =
  (mistake: (api: ReturnType<typeof client>, names: string[], send: Send) => Promise<unknown>): Reconciler =>
  async (owner, send, environment) => {
    await mistake(client(send), namesOf(owner), send);
    return sound(owner, send, environment);
  };

/** Makes its objects only on the first pass, which a marker records before the work is done. */
export const hasty: Reconciler = async (owner, send) => {
  const api = client(send);
  if ((await api.get("done")) !== undefined) return;
  for (const name of ["done", ...namesOf(owner)]) await api.apply(name);
};

/** Two writes race for one object, and the winner stays. */
export const racing: Reconciler = async (_, send) => {
  const api = client(send);
  if ((await api.get("a")) === undefined) await Promise.all(["x", "y"].map((on) => api.apply("a", { on })));
};

/** Never looks at its object again. */
export const createsOnce =
  (data: () => object): Reconciler =>
  async (_, send) => {
    const api = client(send);
    if ((await api.get("a")) === undefined) await api.apply("a", data());
  };
