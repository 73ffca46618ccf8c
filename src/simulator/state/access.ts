import {
  type Account,
  type Caller,
  type InstallationCaller,
  type Level,
  type Permissions,
  type Repository,
  ROLES,
  type Role,
} from "./accounts.ts";
import { ApiError, notFound } from "./errors.ts";

export function notAccessible(): ApiError {
  return new ApiError(403, "Resource not accessible by integration");
}

export function actorOf(caller: Caller): Account {
  if ("account" in caller) return caller.account;
  throw new ApiError(401, "Requires authentication");
}

export function roleOf(account: Account, repository: Repository): Role {
  if (account === repository.owner) return "admin";
  const role = repository.roles.get(account) ?? "none";
  return role === "none" && !repository.isPrivate && account.kind === "User" ? "read" : role;
}

export function hasRole(account: Account, repository: Repository, least: Role): boolean {
  return ROLES.indexOf(roleOf(account, repository)) >= ROLES.indexOf(least);
}

export function grants(permissions: Permissions, name: string, level: Level): boolean {
  return permissions[name] === "write" || permissions[name] === level;
}

export function covers(caller: InstallationCaller, repository: Repository): boolean {
  return caller.installation.repositories.has(repository) && (caller.repositories?.includes(repository) ?? true);
}

export function canSee(caller: Caller, repository: Repository): boolean {
  if (!repository.isPrivate) return true;
  if (caller.kind === "installation") return covers(caller, repository);
  return caller.kind === "person" && hasRole(caller.account, repository, "read");
}

/** Holds an App's token to its permissions, of which any one of `names` will do. People are held to roles instead. */
export function requirePermission(caller: Caller, repository: Repository, names: string[], level: Level): void {
  if (!canSee(caller, repository)) throw notFound();
  if (level === "write") actorOf(caller);
  if (caller.kind !== "installation") return;
  const allowed = covers(caller, repository)
    ? names.some((name) => grants(caller.permissions, name, level))
    : level === "read";
  if (!allowed) throw notAccessible();
}

export function mayActAs(caller: Caller, repository: Repository, least: Role): boolean {
  return caller.kind === "installation" || hasRole(actorOf(caller), repository, least);
}

export function requireRole(caller: Caller, repository: Repository, least: Role): void {
  if (!mayActAs(caller, repository, least)) throw new ApiError(403, `Must have ${least} access to repository.`);
}

/** An App reaches only the projects of the organization that installed it, never a person's. */
export function canUseProjects(caller: Caller, owner: Account, level: Level): boolean {
  if (caller.kind === "installation") {
    const installedHere = owner.kind === "Organization" && caller.installation.account === owner;
    return installedHere && grants(caller.permissions, "organization_projects", level);
  }
  if (caller.kind !== "person" || !caller.scopes.includes("project")) return false;
  return owner === caller.account || owner.members.has(caller.account);
}

export function association(account: Account, repository: Repository): string {
  if (account === repository.owner) return "OWNER";
  if (repository.owner.members.has(account)) return "MEMBER";
  return (repository.roles.get(account) ?? "none") === "none" ? "NONE" : "COLLABORATOR";
}
