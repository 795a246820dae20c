// The rules of this project's architecture that the linter's built-in rules cannot express.
import { dirname, relative, resolve, sep } from "node:path";
import { fileURLToPath } from "node:url";
import { noArgumentChange } from "./no-argument-change.js";

const SOURCE = fileURLToPath(new URL("../src", import.meta.url));

/** Each part of src may import those before it. */
const LAYERS = [
  "model",
  "snapshot",
  "diff",
  "apiserver",
  "plan",
  "analysis",
  "explain",
  "index",
  "run",
  "controller",
  "operator",
  "testing",
  "cli",
];

/** Stands in an order for the files directly in the folder. */
const FILES = "its own files";

/**
 * Each subfolder may import those before it. Where FILES has no place in the order, the folder's own files may import
 * its subfolders and be imported by them.
 */
const SUBFOLDERS = {
  model: ["json", "kinds", "decode"],
  diff: ["hash", "fast"],
  plan: [
    "tasks",
    "readiness",
    "input",
    "derive",
    "references",
    "rules",
    "edges",
    "guards",
    "resolve",
    "owner",
    FILES,
    "replan",
  ],
  "plan/rules": ["members", "removals", "by-products", "contributions", "calls"],
  operator: ["connection"],
  analysis: ["permissions", "watch", "crd"],
  testing: ["cluster", "faults", "arbitraries", "laws", "server"],
  "testing/cluster": ["controllers", "node", "workloads"],
  "testing/arbitraries": ["stateful", "schema"],
  "testing/laws": ["harm", "whole"],
  "testing/server": ["protobuf", "program"],
  cli: ["read", "check"],
};

/** Packages that belong to one part, so that the others' users never load them. */
const RESERVED = {
  "fast-check": "testing",
  protobufjs: "testing",
  re2js: "testing",
  "@marcbachmann": "testing",
  commander: "cli",
  yaml: "cli",
};

/** The command, when it is given a kubeconfig, an operator's connection and probes, and the in-memory cluster's HTTP server. */
const MAY_CONNECT = /(cli\/connect|operator\/(?:probes|connection\/[\w-]+)|testing\/server\/[\w/-]+)\.ts$/;
const SOCKETS = /^node:(?:net|tls|dgram|dns|http|https|http2|child_process)(?:\/|$)/;

const partOf = (path) =>
  relative(SOURCE, path)
    .split(sep)[0]
    .replace(/\.[jt]s$/, "");

function objection(file, specifier) {
  const part = partOf(file);
  if (specifier.startsWith(".")) {
    const target = partOf(resolve(dirname(file), specifier));
    return LAYERS.slice(0, LAYERS.indexOf(part) + 1).includes(target)
      ? undefined
      : `src/${part} may not import ${target}.`;
  }
  if (SOCKETS.test(specifier) && !MAY_CONNECT.test(file)) return "The package opens no socket and starts no program.";
  const [name] = specifier.split("/");
  if (name === "kubeplan") return "Inside src, import by relative path.";
  // `serve` takes YAML bodies, and has an entry of its own.
  if (name === "yaml" && MAY_CONNECT.test(file)) return undefined;
  // An operator is a command too.
  if (part === "operator" && RESERVED[name] === "cli") return undefined;
  return (RESERVED[name] ?? part) === part ? undefined : `Only src/${RESERVED[name]} may import ${name}.`;
}

/** Reports each import to which `objectionTo` returns a message. */
function importChecks(context, objectionTo) {
  const check = ({ source }) => {
    const message = typeof source?.value === "string" ? objectionTo(context.filename, source.value) : undefined;
    if (message) context.report({ node: source, message });
  };
  return {
    ImportDeclaration: check,
    ImportExpression: check,
    TSImportType: check,
    ExportAllDeclaration: check,
    ExportNamedDeclaration: check,
  };
}

const layers = { create: (context) => importChecks(context, objection) };

const foldersOf = (file) => relative(SOURCE, dirname(file)).split(sep);

function subfolderObjection(file, specifier) {
  if (!specifier.startsWith(".")) return undefined;
  const [from, to] = [file, resolve(dirname(file), specifier)].map((each) => [...foldersOf(each), FILES]);
  const depth = from.findIndex((name, index) => name !== to[index]);
  if (depth < 1) return undefined;
  const folder = from.slice(0, depth).join("/");
  const [importer, imported] = [from, to].map((names) => SUBFOLDERS[folder]?.indexOf(names[depth]) ?? -1);
  if (importer === -1 || imported < importer) return undefined;
  return `In src/${folder}, ${from[depth]} may not import ${to[depth]}. The order is: ${SUBFOLDERS[folder].join(", ")}.`;
}

const subfolders = {
  create: (context) => ({
    ...importChecks(context, subfolderObjection),
    Program(node) {
      const names = foldersOf(context.filename);
      for (let depth = 1; depth < names.length; depth++) {
        const folder = names.slice(0, depth).join("/");
        const message = `Give src/${folder}/${names[depth]} a place in SUBFOLDERS, in .ci/lint-rules.js.`;
        if (!SUBFOLDERS[folder]?.includes(names[depth])) context.report({ node, message });
      }
    },
  }),
};

const noStore = {
  create(context) {
    const message = "Read through the view, which records what a plan looked at.";
    const isStore = (file, specifier) => resolve(dirname(file), specifier) === resolve(SOURCE, "snapshot/store.js");
    const check = (node) => {
      const key = node.property ?? node.key;
      if ((node.computed ? key.value : (key.name ?? key.value)) === "store") context.report({ node, message });
    };
    return {
      ...importChecks(context, (file, specifier) => isStore(file, specifier) && message),
      MemberExpression: check,
      "ObjectPattern > Property": check,
    };
  },
};

const noClock = {
  create(context) {
    const report = (node) => context.report({ node, message: "This reads the clock. Take the time as an argument." });
    return {
      'NewExpression[callee.name="Date"][arguments.length=0]': report,
      'CallExpression[callee.name="Date"]': report,
    };
  },
};

export default {
  meta: { name: "kubeplan" },
  rules: { layers, subfolders, "no-argument-change": noArgumentChange, "no-clock": noClock, "no-store": noStore },
};
