// A compiler plugin for the kernels. It turns each `for` and `while` into a guarded `do … while`.
// V8 moves work out of a loop only if the loop cannot end before that work. So a loop that tests first would build its
// vector constants anew in every round.
import { ForStatement, Node, WhileStatement } from 'assemblyscript';

function inverted({ initializer, condition, incrementor, body, range }) {
  const goesOn = incrementor ? Node.createCommaExpression([incrementor, condition], range) : condition;
  const guarded = Node.createIfStatement(condition, Node.createDoStatement(body, goesOn, range), null, range);
  return Node.createBlockStatement(initializer ? [initializer, guarded] : [guarded], range);
}

function invertWithin(parent) {
  for (const [key, child] of Object.entries(parent)) {
    if (!(child instanceof Node || Array.isArray(child))) continue;
    invertWithin(child);
    if ((child instanceof ForStatement || child instanceof WhileStatement) && child.condition)
      parent[key] = inverted(child);
  }
}

export const invertLoops = {
  afterParse({ sources }) {
    for (const source of sources) if (!source.isLibrary) invertWithin(source.statements);
  },
};
