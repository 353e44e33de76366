//! API priority and fairness.

use crate::kube::syntax::{dns_label, dns_subdomain, require};
use crate::server::node::Node;

const VERBS: [&str; 10] = [
    "*",
    "create",
    "delete",
    "deletecollection",
    "get",
    "list",
    "patch",
    "proxy",
    "update",
    "watch",
];

pub fn schema(object: &Node<'_>) {
    let spec = object.at("spec");
    let first = if object.text_at("metadata.name") == "exempt" {
        1
    } else {
        2
    };
    spec.at("matchingPrecedence").within(first..=10000);
    spec.at("priorityLevelConfiguration.name")
        .required()
        .is(dns_subdomain);
    spec.get("distinguisherMethod").inspect(|method| {
        _ = method
            .at("type")
            .required()
            .one_of(&["ByUser", "ByNamespace"])
    });
    for rule in spec.each("rules") {
        rule.at("subjects")
            .required()
            .items()
            .for_each(|it| subject(&it));
        rule.at("resourceRules").required_if(
            !rule.at("nonResourceRules").is_filled(),
            "without `nonResourceRules`",
        );
        for resources in rule.each("resourceRules") {
            lists(&resources, &["verbs", "apiGroups", "resources"]);
            let namespaces = resources.at("namespaces");
            namespaces.required_if(
                !resources.is_true("clusterScope"),
                "without `clusterScope: true`",
            );
            alone_if_wildcard(
                namespaces.all(|name| if name == "*" { Ok(()) } else { dns_label(name) }),
            );
        }
        for others in rule.each("nonResourceRules") {
            lists(&others, &["verbs", "nonResourceURLs"]);
            others.at("nonResourceURLs").all(|url| {
                let is_plain = url.starts_with('/') && !url.contains(' ') && !url.contains("//");
                let is_path = is_plain && !url.strip_suffix("/*").unwrap_or(url).contains('*');
                require(
                    url == "*" || is_path,
                    "must be `*` or a path, which may end in `/*`",
                )
            });
        }
    }
}

fn alone_if_wildcard(list: &Node<'_>) {
    list.fail_if(
        list.holds("*") && list.count() > 1,
        "must hold nothing else beside `*`",
    );
}

fn lists(rule: &Node<'_>, fields: &[&'static str]) {
    fields
        .iter()
        .for_each(|field| alone_if_wildcard(rule.at(field).required()));
    rule.each("verbs").for_each(|verb| _ = verb.one_of(&VERBS));
}

fn subject(subject: &Node<'_>) {
    const KINDS: [(&str, &str); 3] = [
        ("User", "user"),
        ("Group", "group"),
        ("ServiceAccount", "serviceAccount"),
    ];
    let chosen = subject
        .at("kind")
        .required()
        .one_of(&KINDS.map(|(kind, _)| kind))
        .text();
    for (kind, field) in KINDS {
        if subject
            .at(field)
            .exactly_if(kind == chosen, &format!("with `kind: {kind}`"))
            .is_set()
        {
            subject.at(field).requires(&["name"]);
        }
    }
    if let Some(account) = subject.get("serviceAccount") {
        account.at("name").is(|name| {
            if name == "*" {
                Ok(())
            } else {
                dns_subdomain(name)
            }
        });
        account.at("namespace").required().is(dns_label);
    }
}

pub fn priority_level(object: &Node<'_>) {
    let (spec, is_exempt) = (
        object.at("spec"),
        object.text_at("metadata.name") == "exempt",
    );
    spec.at("type")
        .required()
        .one_of(&[if is_exempt { "Exempt" } else { "Limited" }]);
    spec.at("exempt")
        .forbidden_if(!is_exempt, "with `type: Limited`");
    let limited = spec.at("limited");
    if !limited
        .exactly_if(!is_exempt, "with `type: Limited`")
        .is_set()
    {
        return;
    }
    limited.at("nominalConcurrencyShares").not_negative();
    limited.at("lendablePercent").within(0..=100);
    limited.at("borrowingLimitPercent").not_negative();
    let queues = limited
        .at("limitResponse.type")
        .required()
        .one_of(&["Queue", "Reject"])
        .text()
        == "Queue";
    let queuing = limited.at("limitResponse.queuing");
    queuing
        .exactly_if(queues, "with `type: Queue`")
        .at("queueLengthLimit")
        .positive();
    let count = queuing.at("queues").within(1..=10_000_000).number();
    let hand = queuing.at("handSize");
    hand.positive()
        .fail_if(hand.number() > count, "must not be more than `queues`");
    let entropy = hand
        .number()
        .zip(count)
        .map(|(hand, count)| hand as f64 * (count as f64).log2());
    hand.fail_if(entropy > Some(60.0), "must be at most 60 / log2(`queues`)");
}
