"""GitHub's objects, each with every field that its published description requires.

`tests/real/test_github_description.py` holds them to that. The fields that xledger never reads get dull values.
"""

TIME = "2026-01-01T00:00:00Z"
_ADDRESS = "https://github.invalid/unused"


def _all(names, value):
    return dict.fromkeys(names.split(), value)


def _addresses(names):
    return {"url": _ADDRESS} | {f"{name}_url": _ADDRESS for name in names.split()}


def _links(names):
    return {"_links": _all(names, {"href": _ADDRESS})}


def _node(number):
    return {"id": number, "node_id": f"N_{number}"}


def _dated():
    return _all("created_at updated_at", TIME)


def user(login):
    addresses = "avatar events followers following gists html organizations received_events repos starred subscriptions"
    kind = "Bot" if login.endswith("[bot]") else "User"
    return _node(1) | _addresses(addresses) | {"login": login, "type": kind, "gravatar_id": "", "site_admin": False}


def profile(login):
    counts = _all("followers following public_gists public_repos", 0)
    return user(login) | _dated() | counts | _all("bio blog company email hireable location name", None)


def repository(name):
    addresses = """
        archive assignees blobs branches clone collaborators comments commits compare contents contributors deployments
        downloads events forks git git_commits git_refs git_tags hooks issue_comment issue_events issues keys labels
        languages merges milestones notifications pulls releases stargazers statuses subscribers subscription svn tags
        teams trees
    """
    counts = "forks open_issues watchers size forks_count open_issues_count watchers_count stargazers_count"
    switches = "fork private archived disabled has_discussions has_downloads has_issues has_pages has_projects has_wiki"
    owner, short = name.split("/")
    return {
        **_node(1),
        **_dated(),
        **_addresses(addresses),
        **_all(f"{counts} network_count subscribers_count", 0),
        **_all(switches, False),
        **_all("description homepage language license mirror_url", None),
        "name": short,
        "full_name": name,
        "owner": user(owner),
        "default_branch": "main",
        "pushed_at": TIME,
        "html_url": f"https://github.com/{name}",
        "ssh_url": f"git@github.com:{name}.git",
    }


def label(name):
    unset = _all("description archived_at archived_by", None)
    return _node(1) | _addresses("") | unset | {"name": name, "color": "ededed", "default": False}


def issue(fields):
    """From the few fields that a test gives."""
    rest = _addresses("comments events labels repository") | _all("assignee closed_at milestone", None)
    rest |= _node(fields["number"]) | _dated() | {"comments": 0, "locked": False}
    return rest | fields | {"user": user(fields["user"]["login"]), "labels": [label(each) for each in fields["labels"]]}


def comment(fields):
    said = {"body": fields["body"], "user": user(fields["by"]), "author_association": fields["association"]}
    return _node(fields["id"]) | _dated() | _addresses("html issue") | said


def pull(repo, fields, *, in_a_list=False):
    def side(name, branch, commit):
        owner = name.partition("/")[0]
        return {
            "label": f"{owner}:{branch}",
            "ref": branch,
            "sha": commit,
            "repo": repository(name),
            "user": user(owner),
        }

    enabled = {"enabled_by": user("ann"), "merge_method": "squash", "commit_title": "", "commit_message": ""}
    listed = {
        **_node(fields["number"]),
        **_dated(),
        **_addresses("comments commits diff issue patch review_comment review_comments statuses"),
        **_links("comments commits statuses html issue review_comments review_comment self"),
        **_all("assignee closed_at milestone", None),
        **{key: fields[key] for key in ("number", "title", "body", "state", "draft", "merged_at", "merge_commit_sha")},
        "html_url": f"https://github.com/{repo}/pull/{fields['number']}",
        "labels": [],
        "locked": False,
        "user": user(fields["by"]),
        "author_association": "MEMBER",
        "auto_merge": enabled if fields["auto_merge"] else None,
        "head": side(fields["fork"] or repo, fields["branch"], fields["head"]),
        "base": side(repo, fields["base"], "0" * 40),
    }
    in_full = _all("additions changed_files comments deletions review_comments", 0) | {"commits": fields["commits"]}
    in_full |= {"mergeable": fields["mergeable"], "mergeable_state": "clean", "merged": bool(fields["merged_at"])}
    return listed if in_a_list else listed | in_full | {"maintainer_can_modify": False, "merged_by": None}


def review(number, fields):
    said = {"user": user(fields["by"]), "author_association": fields["association"], "commit_id": fields["commit"]}
    addresses = {"html_url": _ADDRESS, "pull_request_url": _ADDRESS} | _links("html pull_request")
    return _node(number) | addresses | said | {"body": fields["body"], "state": fields["state"]}


def commit(sha, message):
    inner = {"message": message, "comment_count": 0, "tree": {"sha": sha, "url": _ADDRESS}, "url": _ADDRESS}
    people = {"author": user("ann"), "committer": user("ann")}
    own = {"sha": sha, "node_id": "N_1", "parents": [], "commit": inner | _all("author committer", None)}
    return _addresses("html comments") | people | own


def check_run(sha, name, result):
    """`result` is a conclusion, or the status of a run that has none yet."""
    is_open = result in ("queued", "in_progress", "waiting")
    output = _all("title summary text", None) | {"annotations_count": 0, "annotations_url": _ADDRESS}
    return {
        **_node(1),
        **_addresses("html details"),
        **_all("app completed_at external_id", None),
        "head_sha": sha,
        "name": name,
        "started_at": TIME,
        "check_suite": {"id": 1},
        "pull_requests": [],
        "status": result if is_open else "completed",
        "conclusion": None if is_open else result,
        "output": output,
    }


def status(name, state):
    return _node(1) | _dated() | _addresses("avatar target") | {"context": name, "state": state, "description": None}


def combined_status(repo, sha, statuses, total):
    summary = {"state": "pending", "sha": sha, "total_count": total, "repository": repository(repo)}
    return _addresses("commit") | summary | {"statuses": statuses}
