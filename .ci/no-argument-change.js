// A function may change what it created, and nothing that it was given.

const HOT_LOOP = /^[\s*]*Hot loop:/;
const words = (text) => new Set(text.split(" "));
const CHANGING_METHODS = words("add clear copyWithin delete fill pop push put reverse set shift sort splice unshift");
/** These change their first argument. */
const CHANGING_FUNCTIONS = words(
  "put Object.assign Object.defineProperty Object.defineProperties Object.freeze Object.seal Object.setPrototypeOf " +
    "Reflect.set Reflect.defineProperty Reflect.deleteProperty",
);
const ITEM_METHODS = words("at find findLast get");
/** These make a new collection of the same items. */
const COPYING_METHODS = words("concat filter slice toReversed toSorted toSpliced values with");
const COPYING_FUNCTIONS = words("Array.from Object.values Map Set");
const WRAPPERS = words("AwaitExpression ChainExpression TSAsExpression TSNonNullExpression TSSatisfiesExpression");

/** Stands in a path for an index or a computed key. */
const ANY = Symbol("any key");

function keyOf({ computed, key, property = key }) {
  if (property.type === "Literal") return String(property.value);
  return computed ? ANY : property.name;
}

function nameOf(callee) {
  return callee.type === "MemberExpression" ? `${callee.object.name}.${String(keyOf(callee))}` : callee.name;
}

function unwrapped(node) {
  return WRAPPERS.has(node.type) ? unwrapped(node.expression ?? node.argument) : node;
}

function classOf(node) {
  return node === null || node.type === "ClassBody" ? node : classOf(node.parent);
}

function create(context) {
  const { sourceCode } = context;
  if (HOT_LOOP.test(sourceCode.getAllComments()[0]?.value ?? "")) return {};
  const changes = [];
  const fieldAssignments = [];

  function variableOf(identifier) {
    for (let scope = sourceCode.getScope(identifier); scope; scope = scope.upper)
      if (scope.set.has(identifier.name)) return scope.set.get(identifier.name);
    return undefined;
  }

  const isFromImmer = (identifier) => variableOf(identifier)?.defs[0]?.parent?.source?.value === "immer";

  /** The first parameter of a recipe for `produce`, or one of immer's type `Draft`. */
  function isDraft(parameter) {
    const { parent: recipe, typeAnnotation } = parameter;
    const type = typeAnnotation?.typeAnnotation.typeName;
    if (type?.name === "Draft" && isFromImmer(type)) return true;
    const callee = recipe.parent.callee;
    return recipe.params[0] === parameter && (callee?.property ?? callee)?.name === "produce";
  }

  /** Whether the value at `path` below a name or pattern that is being bound comes from a parameter. */
  function isBoundToArgument(node, path, seen) {
    const { parent } = node;
    if (parent.params?.includes(node)) return !isDraft(node);
    switch (parent.type) {
      case "Property":
        return isBoundToArgument(parent.parent, [keyOf(parent), ...path], seen);
      case "ArrayPattern":
        return isBoundToArgument(parent, [ANY, ...path], seen);
      case "RestElement":
        return path.length > 0 && isBoundToArgument(parent.parent.params ? parent : parent.parent, path, seen);
      case "AssignmentPattern":
        return isBoundToArgument(parent, path, seen) || isArgument(parent.right, path, seen);
      case "AssignmentExpression":
        return isArgument(parent.right, path, seen);
      case "VariableDeclarator": {
        const loop = parent.parent.parent;
        const isItem = loop.type === "ForOfStatement" && loop.left === parent.parent;
        return isItem ? isArgument(loop.right, [ANY, ...path], seen) : isArgument(parent.init, path, seen);
      }
      default:
        return parent.type === "TSParameterProperty";
    }
  }

  function isFieldOfLiteral({ properties }, [key, ...rest], seen) {
    for (const each of properties.toReversed()) {
      if (each.type === "SpreadElement") {
        if (isArgument(each.argument, [key, ...rest], seen)) return true;
      } else if (keyOf(each) === key && key !== ANY) return isArgument(each.value, rest, seen);
      else if ([key, keyOf(each)].includes(ANY) && isArgument(each.value, rest, seen)) return true;
    }
    return false;
  }

  function isResultOfCall({ callee, arguments: [first] }, path, seen) {
    const method = callee.type === "MemberExpression" ? keyOf(callee) : undefined;
    const items = [ANY, ...path.slice(1)];
    if (COPYING_FUNCTIONS.has(nameOf(callee))) return path.length > 0 && isArgument(first, items, seen);
    if (nameOf(callee) === "Object.entries") return path.length > 1 && isArgument(first, path.slice(1), seen);
    if (ITEM_METHODS.has(method)) return isArgument(callee.object, [ANY, ...path], seen);
    if (method === "entries") return path.length > 1 && isArgument(callee.object, path.slice(1), seen);
    return COPYING_METHODS.has(method) && path.length > 0 && isArgument(callee.object, items, seen);
  }

  /** Whether the value at `path` below an expression comes from a parameter. `seen` stops at circular aliases. */
  function isArgument(expression, path, seen) {
    if (!expression || seen.includes(expression)) return false;
    const [node, further] = [unwrapped(expression), [...seen, expression]];
    switch (node.type) {
      case "Identifier": {
        const { identifiers = [], references = [] } = variableOf(node) ?? {};
        const bindings = [
          ...identifiers,
          ...references.filter((each) => each.isWrite()).map((each) => each.identifier),
        ];
        return bindings.some((each) => isBoundToArgument(each, path, further));
      }
      case "ThisExpression":
        return fieldAssignments.some(
          ({ left, right }) =>
            classOf(left) === classOf(node) && keyOf(left) === path[0] && isArgument(right, path.slice(1), further),
        );
      case "MemberExpression":
        return isArgument(node.object, [keyOf(node), ...path], further);
      case "LogicalExpression":
      case "AssignmentExpression":
        return isArgument(node.left, path, further) || isArgument(node.right, path, further);
      case "ConditionalExpression":
        return isArgument(node.consequent, path, further) || isArgument(node.alternate, path, further);
      case "ObjectExpression":
        return path.length > 0 && isFieldOfLiteral(node, path, further);
      case "ArrayExpression":
        return (
          path.length > 0 &&
          node.elements.some((each) =>
            each?.type === "SpreadElement"
              ? isArgument(each.argument, path, further)
              : isArgument(each, path.slice(1), further),
          )
        );
      case "CallExpression":
      case "NewExpression":
        return isResultOfCall(node, path, further);
      default:
        return false;
    }
  }

  function written(target) {
    const node = target && unwrapped(target);
    if (node?.type === "MemberExpression") changes.push({ node, changed: node.object });
    else if (node?.type === "ArrayPattern") node.elements.forEach(written);
    else if (node?.type === "ObjectPattern") node.properties.forEach((each) => written(each.value ?? each.argument));
  }

  return {
    AssignmentExpression(node) {
      written(node.left);
      if (node.left.object?.type === "ThisExpression") fieldAssignments.push(node);
    },
    UpdateExpression: ({ argument }) => written(argument),
    'UnaryExpression[operator="delete"]': ({ argument }) => written(argument),
    CallExpression(node) {
      const callee = unwrapped(node.callee);
      if (CHANGING_FUNCTIONS.has(nameOf(callee))) changes.push({ node, changed: node.arguments[0] });
      else if (callee.type === "MemberExpression" && CHANGING_METHODS.has(keyOf(callee)))
        changes.push({ node, changed: callee.object });
    },
    "Program:exit"() {
      const message = 'This changes an argument. Return a new value, or move it to a file that begins "// Hot loop:".';
      for (const { node, changed } of changes) if (isArgument(changed, [], [])) context.report({ node, message });
    },
  };
}

export const noArgumentChange = { create };
