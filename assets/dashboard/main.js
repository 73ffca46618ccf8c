import { offerCopying } from "./copy.js";
import { followKeys } from "./keys.js";
import { keepLive } from "./live.js";
import { handleNavigation } from "./navigation.js";
import { offerThemes } from "./theme.js";
import { adoptToken } from "./token.js";

offerThemes(document.getElementById("theme"));
offerCopying(document.getElementById("toast"));
followKeys();
adoptToken();
handleNavigation().then(keepLive);
