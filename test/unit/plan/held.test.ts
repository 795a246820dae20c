// What the caller's functions get to see of a held object.
import { hold, permissions, type ApiObject } from "kubeplan";
import { expect, it } from "vitest";
import { configMap, deployment, ref } from "../../support/manifests.js";
import { clusterOf, codesOf, desire, installed, planOf, rightOf } from "../../support/planning.js";

const spec = { objects: [configMap("base")], derive: () => [hold(ref(deployment("web")), "its image is not known")] };

function watching(name: "dependencies" | "byProducts") {
  const shown: ApiObject[] = [];
  return { shown, options: { [name]: [(object: ApiObject) => (shown.push(object), [])] } };
}

const namesOf = (objects: ApiObject[]) => [...new Set(objects.map(({ metadata }) => metadata.name))];

it.each(["dependencies", "byProducts"] as const)("does not show `%s` a held object that does not exist", (name) => {
  const { shown, options } = watching(name);
  expect(codesOf(planOf(spec, clusterOf(), options))).toEqual(["held web"]);
  rightOf(permissions(desire(spec), { ...options, snapshot: clusterOf() }));
  expect(namesOf(shown)).toEqual(["base"]);
});

it.each(["dependencies", "byProducts"] as const)("shows `%s` a held object that exists, with its spec", (name) => {
  const { shown, options } = watching(name);
  planOf(spec, installed([deployment("web")]), options);
  expect(shown.find(({ kind }) => kind === "Deployment")).toMatchObject({ spec: deployment("web").spec });
});
