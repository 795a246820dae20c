import { sorted, stringAt } from "../../model/json/json.js";
import { isTerminating } from "../../model/object.js";
import { keyOf } from "../../model/ref.js";
import type { Member } from "../input/member.js";
import type { Guard } from "../rules/facts.js";
import { isNamedAfter, podsOf } from "../rules/workloads.js";
import { listed } from "../tasks/problems.js";
import { creates, deletes } from "../tasks/task.js";

const STATEFUL_SET = { group: "apps", kind: "StatefulSet" };

/** The pods of a StatefulSet that was replaced for another `serviceName` keep their DNS names under the earlier Service. */
export const headlessService: Guard =
  ({ owner, view, wanted }) =>
  (task) => {
    const { apiVersion, kind, namespace = "", name } = task.target;
    if (kind !== "Service" || apiVersion !== "v1" || !deletes(task) || creates(task)) return undefined;
    const mayHaveMoved = (set: Member): boolean =>
      stringAt(set.manifest, "spec", "serviceName") !== name &&
      ([undefined, name].includes(set.stored && (stringAt(set.stored, "spec", "serviceName") ?? "")) ||
        owner.records.survivors.includes(keyOf(set)));
    const pods = wanted
      .ofKind(STATEFUL_SET, namespace)
      .filter(mayHaveMoved)
      .flatMap((set) =>
        podsOf(set.stored ?? set.manifest, namespace, view).pods.filter(
          (pod) => isNamedAfter(set.name, pod) && !isTerminating(pod) && stringAt(pod, "spec", "subdomain") === name,
        ),
      );
    if (pods.length === 0) return undefined;
    const cause = `the DNS names of ${listed(sorted(pods.map(({ metadata }) => metadata.name)))} are still under it`;
    return { code: "still-needed", target: task.target, cause, remedy: "Restart those pods when it suits you." };
  };
