import { z } from "zod";
import { addComment, deleteComment, editComment } from "../actions/comments.ts";
import { commentJson } from "../json/issues.ts";
import { allAsOf } from "../state/history.ts";
import { commentsOf } from "../state/issues.ts";
import { arrange } from "../state/listing.ts";
import { commentOf, ISSUES, issueOf, listing, needUnlessAuthor } from "./lookups.ts";
import { acting, created, input, noContent, ok, paged, query, type Route, repositoryRoute } from "./route.ts";

export const commentBody = z.object({ body: z.string() });

export const commentRoutes: Route[] = [
  repositoryRoute("GET /issues/comments", ISSUES, (call) => {
    const { sort, direction, since } = query(call, listing);
    // GitHub ignores `direction` unless `sort` comes with it.
    const order = { sort, direction: sort && direction, since };
    return paged(call, arrange(allAsOf(call.repository.comments, call.horizon), order), commentJson);
  }),
  repositoryRoute("GET /issues/comments/{comment_id}", ISSUES, (call) => ok(commentJson(commentOf(call)))),
  repositoryRoute("PATCH /issues/comments/{comment_id}", ISSUES, (call) => {
    const comment = commentOf(call);
    needUnlessAuthor(call, comment, "write");
    editComment(acting(call), comment, input(call, commentBody).body);
    return ok(commentJson(comment));
  }),
  repositoryRoute("DELETE /issues/comments/{comment_id}", ISSUES, (call) => {
    const comment = commentOf(call);
    needUnlessAuthor(call, comment, "write");
    deleteComment(acting(call), comment);
    return noContent();
  }),
  repositoryRoute("GET /issues/{issue_number}/comments", ISSUES, (call) => {
    const { since } = query(call, listing);
    return paged(call, arrange(allAsOf(commentsOf(issueOf(call)), call.horizon), { since }), commentJson);
  }),
  repositoryRoute("POST /issues/{issue_number}/comments", ISSUES, (call) =>
    created(commentJson(addComment(acting(call), issueOf(call), input(call, commentBody).body))),
  ),
];
