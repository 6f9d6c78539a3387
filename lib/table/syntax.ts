// Expressions as acorn's trees.

import type { AnyNode } from 'acorn';
import { UsageError } from '../support/errors.js';
import type { Expression } from './plan.js';

/** A usage error that points at a place in the expression. */
export function mistake({ label, text }: Pick<Expression, 'label' | 'text'>, at: number, reason: string): UsageError {
  const line = text.replace(/\s/g, ' ');
  return new UsageError(`${label}: ${reason}\n  ${line}\n  ${' '.repeat([...line.slice(0, at)].length)}^`);
}

export async function parseExpression(label: string, text: string): Promise<Expression> {
  const { parseExpressionAt, tokenizer } = await import('acorn');
  const options = { ecmaVersion: 2023, sourceType: 'module', preserveParens: true } as const;
  let at: number;
  let reason: string;
  try {
    const tree = parseExpressionAt(text, 0, options);
    const [extra] = [...tokenizer(text, options)].filter(({ start }) => start >= tree.end);
    if (!extra) return { label, text, tree };
    [at, reason] = [extra.start, 'Unexpected token'];
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
    [at, reason] = [(error as SyntaxError & { pos: number }).pos, error.message.replace(/ \(\d+:\d+\)$/, '')];
  }
  const isSql = /^(?:and|or|not|like|is)\b/i.test(text.slice(at));
  const advice = isSql
    ? '; an expression is JavaScript, with &&, || and !'
    : /[\p{L}]/u.test(text[at] ?? '') || /reserved/.test(reason)
      ? "; write an odd name as $['odd name']"
      : '';
  throw mistake(
    { label, text },
    at,
    `${at >= text.trimEnd().length ? 'the expression ends too soon' : reason[0]!.toLowerCase() + reason.slice(1)}${advice}`,
  );
}

function isNode(value: unknown): value is AnyNode {
  return typeof (value as AnyNode | null)?.type === 'string';
}

/** In the order that they are typed. A property's or a label's name is none of them. */
export function childrenOf(node: AnyNode): AnyNode[] {
  const isName = (field: string): boolean =>
    field === 'label' || ((field === 'key' || field === 'property') && !(node as { computed?: boolean }).computed);
  return Object.entries(node)
    .flatMap(([field, value]) => (isName(field) ? [] : [value].flat().filter(isNode)))
    .sort((a, b) => a.start - b.start);
}

export function unwrapped(node: AnyNode): AnyNode {
  return node.type === 'ParenthesizedExpression' || node.type === 'ChainExpression' ? unwrapped(node.expression) : node;
}

function boundNames(pattern: AnyNode | null): string[] {
  if (!pattern) return [];
  if (pattern.type === 'Identifier') return [pattern.name];
  if (pattern.type === 'AssignmentPattern') return boundNames(pattern.left);
  return (pattern.type === 'Property' ? [pattern.value] : childrenOf(pattern)).flatMap(boundNames);
}

function declaredIn(node: AnyNode): string[] {
  const own = node.type === 'VariableDeclarator' ? node.id : node.type === 'CatchClause' ? node.param : null;
  return [...boundNames(own ?? null), ...childrenOf(node).flatMap(declaredIn)];
}

/** The names that a function within an expression has for itself. */
export function localNames(node: AnyNode): string[] {
  const isFunction = node.type === 'ArrowFunctionExpression' || node.type === 'FunctionExpression';
  return isFunction ? [...node.params.flatMap(boundNames), ...declaredIn(node.body)] : [];
}

/** The name after a dot, or in brackets as a string. */
export function staticName(node: AnyNode): string | undefined {
  if (node.type !== 'MemberExpression') return undefined;
  const { computed, property } = node;
  if (!computed) return property.type === 'Identifier' ? property.name : undefined;
  return property.type === 'Literal' && typeof property.value === 'string' ? property.value : undefined;
}

/** None of these takes a function or a regular expression. */
const PLAIN_METHOD = /^(?:slice|substring|trim|to(?:Lower|Upper)Case|(?:starts|ends)With|includes|indexOf|toFixed)$/;

function isPlainCallee(callee: AnyNode): boolean {
  if (callee.type !== 'MemberExpression') return callee.type === 'Identifier';
  const { object } = callee;
  return (object.type === 'Identifier' && object.name === 'Math') || PLAIN_METHOD.test(staticName(callee) ?? '');
}

/** Whether an expression has no way to loop: it makes no function and matches no regular expression. */
export function surelyEnds(node: AnyNode): boolean {
  if (/Function|^(?:New|TaggedTemplate)Expression$/.test(node.type)) return false;
  return (node.type !== 'CallExpression' || isPlainCallee(node.callee)) && childrenOf(node).every(surelyEnds);
}
