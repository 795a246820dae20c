// The ways in which a list is stored in one annotation of the owner.
import * as t from "io-ts";
import { ApiVersion, KindName, list, Name, Namespace } from "./decode/codecs.js";
import { canonical, parseJson, sorted, type Json } from "./json/json.js";
import { groupBy } from "./order.js";
import { makeRef, type Ref } from "./ref.js";

export interface RecordFormat<Item> {
  readonly annotation: string;
  /** Nothing if the text is damaged, or comes from a newer kubeplan. */
  read(text: string): readonly Item[] | undefined;
  /** Equal sets of items give equal text. If it returns `undefined`, the annotation is left out. */
  write(items: readonly Item[]): string | undefined;
}

/** `{"v":1,"items":[...]}`, with the items in the order of their text. */
export function jsonList<Item>(annotation: string, item: t.Type<Item>): RecordFormat<Item> {
  const Stored = t.type({ v: t.literal(1), items: list(item) });
  return {
    annotation,
    read: (text) => {
      const stored = parseJson(text);
      return Stored.is(stored) ? stored.items : undefined;
    },
    write: (items) =>
      items.length === 0
        ? undefined
        : `{"v":1,"items":[${sorted(items.map((each) => canonical(each as Json))).join(",")}]}`,
  };
}

/** Names with commas between them, as an ApplySet has. `whenEmpty` is the text for no names. */
export function nameList(annotation: string, name: t.Type<string>, whenEmpty?: string): RecordFormat<string> {
  return {
    annotation,
    read: (text) => {
      const names = sorted(text.split(",").map((each) => each.trim())).filter(Boolean);
      return names.every(name.is) ? names : undefined;
    },
    write: (names) => sorted(names).join(",") || whenEmpty,
  };
}

/** References grouped by name, because the usual case is one name in thousands of namespaces. */
export function refList(annotation: string): RecordFormat<Ref> {
  const groups = jsonList(
    annotation,
    t.type({ apiVersion: ApiVersion, kind: KindName, name: Name, namespaces: list(Namespace) }),
  );
  return {
    annotation,
    read: (text) =>
      groups
        .read(text)
        ?.flatMap(({ apiVersion, kind, name, namespaces }) =>
          namespaces.map((each) => makeRef(apiVersion, kind, each, name)),
        ),
    write: (refs) => {
      const byName = groupBy(refs, ({ apiVersion, kind, name }) => `${apiVersion} ${kind} ${name}`);
      return groups.write(
        [...byName.values()].map((all) => {
          const { apiVersion, kind, name } = all[0];
          return { apiVersion, kind, name, namespaces: sorted(all.map(({ namespace = "" }) => namespace)) };
        }),
      );
    },
  };
}
