export * from './table/runtime/api.js';
