import { labelJson } from "../json/issues.ts";
import { type Repository, sameName } from "../state/accounts.ts";
import { checkLength, invalid, refused } from "../state/errors.ts";
import { change } from "../state/history.ts";
import type { Issue, Label } from "../state/issues.ts";
import { type Acting, announce, announceIssue } from "./announce.ts";
import { recordEvent } from "./writing.ts";

const MAX_NAME_CHARACTERS = 50;
const MAX_DESCRIPTION_CHARACTERS = 100;
const MAX_LABELS_PER_ISSUE = 100;

export interface LabelFields {
  name: string;
  color?: string;
  description?: string | null;
}

export function findLabel(labels: Label[], name: string): Label | undefined {
  return labels.find((label) => sameName(label.name, name));
}

export function checkLabelNames(names: string[]): void {
  for (const name of names) {
    if (name.trim() === "") throw invalid("Label", "name", "missing_field");
    checkLength("Label", "name", name, MAX_NAME_CHARACTERS);
  }
}

function checkFields(repository: Repository, { name, color, description }: LabelFields, self?: Label): void {
  checkLabelNames([name]);
  checkLength("Label", "description", description ?? "", MAX_DESCRIPTION_CHARACTERS);
  if (color !== undefined && !/^[0-9a-f]{6}$/i.test(color)) throw invalid("Label", "color");
  const clash = findLabel(repository.labels, name);
  if (clash && clash !== self) throw invalid("Label", "name", "already_exists");
}

export function createLabel(acting: Acting, repository: Repository, fields: LabelFields): Label {
  checkFields(repository, fields);
  const { name, color = "ededed", description = null } = fields;
  const label = acting.hub.add<Label>({ kind: "Label", id: acting.hub.nextId(), repository, name, color, description });
  repository.labels.push(label);
  announce(acting, repository, "label.created", () => ({ label: labelJson(label) }));
  return label;
}

export function updateLabel(acting: Acting, label: Label, fields: Partial<LabelFields>): void {
  const { name = label.name, color = label.color, description = label.description } = fields;
  checkFields(label.repository, { name, color, description }, label);
  change(label, { name, color, description });
  announce(acting, label.repository, "label.edited", () => ({ label: labelJson(label) }));
}

export function deleteLabel(acting: Acting, label: Label): void {
  const { repository } = label;
  for (const issue of repository.issues.values()) removeLabel(acting, issue, label);
  repository.labels = repository.labels.filter((other) => other !== label);
  acting.hub.nodes.delete(label.id);
  announce(acting, repository, "label.deleted", () => ({ label: labelJson(label) }));
}

/** An unknown name makes a new label. */
export function labelsNamed(acting: Acting, repository: Repository, names: string[]): Label[] {
  checkLabelNames(names);
  return [
    ...new Set(names.map((name) => findLabel(repository.labels, name) ?? createLabel(acting, repository, { name }))),
  ];
}

/** `onceApplied` runs before any `labeled` event goes out: a new issue's `opened` comes first, labels and all. */
export function addLabels(acting: Acting, issue: Issue, names: string[], onceApplied?: () => void): void {
  const added = labelsNamed(acting, issue.repository, names).filter((label) => !issue.labels.includes(label));
  if (issue.labels.length + added.length > MAX_LABELS_PER_ISSUE) {
    throw refused("Issue", `Issues cannot have more than ${MAX_LABELS_PER_ISSUE} labels`, "labels");
  }
  change(issue, { labels: [...issue.labels, ...added] });
  for (const label of added) recordEvent(acting, issue, "labeled", { label });
  onceApplied?.();
  for (const label of added) announceIssue(acting, issue, "labeled", { label: labelJson(label) });
}

export function removeLabel(acting: Acting, issue: Issue, label: Label): void {
  if (!issue.labels.includes(label)) return;
  change(issue, { labels: issue.labels.filter((other) => other !== label) });
  recordEvent(acting, issue, "unlabeled", { label });
  announceIssue(acting, issue, "unlabeled", { label: labelJson(label) });
}

export function setLabels(acting: Acting, issue: Issue, names: string[]): void {
  const wanted = labelsNamed(acting, issue.repository, names);
  for (const label of issue.labels.filter((held) => !wanted.includes(held))) removeLabel(acting, issue, label);
  addLabels(acting, issue, names);
}
