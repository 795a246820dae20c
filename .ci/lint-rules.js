// The rules of this project's architecture that the linter's built-in rules cannot express.
import { dirname, relative, resolve, sep } from "node:path";
import { fileURLToPath } from "node:url";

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
  "testing",
  "cli",
];

/** Packages that belong to one part, so that the others' users never load them. */
const RESERVED = { "fast-check": "testing", commander: "cli", yaml: "cli" };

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
  if (SOCKETS.test(specifier)) return "The package opens no socket and starts no program.";
  const [name] = specifier.split("/");
  if (name === "kubeplan") return "Inside src, import by relative path.";
  return (RESERVED[name] ?? part) === part ? undefined : `Only src/${RESERVED[name]} may import ${name}.`;
}

const layers = {
  create(context) {
    const check = ({ source }) => {
      const message = typeof source?.value === "string" ? objection(context.filename, source.value) : undefined;
      if (message) context.report({ node: source, message });
    };
    return {
      ImportDeclaration: check,
      ImportExpression: check,
      TSImportType: check,
      ExportAllDeclaration: check,
      ExportNamedDeclaration: check,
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

export default { meta: { name: "kubeplan" }, rules: { layers, "no-clock": noClock } };
