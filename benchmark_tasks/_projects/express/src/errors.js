export class InvalidInput extends Error {}
export class NotFound extends Error {}
export class OutOfStock extends Error {}
