export interface FieldError {
  resource: string;
  code: string;
  field?: string;
  message?: string;
}

/** A refusal, in GitHub's words. REST and GraphQL each put it in their own form. */
export class ApiError extends Error {
  constructor(
    readonly status: number,
    message: string,
    readonly details: { errors?: (FieldError | string)[]; headers?: Record<string, string>; type?: string } = {},
  ) {
    super(message);
  }
}

export function notFound(message = "Not Found"): ApiError {
  return new ApiError(404, message);
}

export function found<T>(value: T | null | undefined, message?: string): T {
  if (value == null) throw notFound(message);
  return value;
}

export function invalid(resource: string, field: string, code = "invalid"): ApiError {
  return new ApiError(422, "Validation Failed", { errors: [{ resource, code, field }] });
}

export function refused(resource: string, message: string, field?: string): ApiError {
  return new ApiError(422, "Validation Failed", { errors: [{ resource, code: "custom", field, message }] });
}

export function unprocessable(reason: string): ApiError {
  return new ApiError(422, "Unprocessable Entity", { errors: [reason] });
}

export function checkLength(resource: string, field: string, text: string, limit: number): void {
  if (text.length <= limit || [...text].length <= limit) return;
  throw refused(resource, `${field} is too long (maximum is ${limit} characters)`, field);
}
