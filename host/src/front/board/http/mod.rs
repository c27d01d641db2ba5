//! The routes, and what every request passes through: who is asking, how often, and what they may read of an error.

mod api;
mod metrics;
mod site;

use std::net::{IpAddr, Ipv6Addr, SocketAddr};
use std::num::NonZeroU32;
use std::ops::Deref;
use std::sync::Arc;
use std::time::Instant;

use anyhow::Result;
use axum::extract::{ConnectInfo, FromRequestParts, MatchedPath, Request, State};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum::{Json, Router};
use governor::clock::Clock;
use governor::{DefaultKeyedRateLimiter, Quota, RateLimiter};
use http::StatusCode;
use http::header::{self, HeaderMap, HeaderValue};
use http::request::Parts;
use serde::{Deserialize, Serialize};
use tower_http::catch_panic::CatchPanicLayer;

use self::metrics::Metrics;
use super::db::teams::Team;
use super::refusal::{Refusal, refuse, refuse_for};
use super::service::Service;
use crate::values::words::one_line;

/// The site has no scripts, so text that slipped through as markup could still do nothing.
const POLICY: &str =
    "default-src 'none'; style-src 'self'; img-src data:; form-action 'self'; base-uri 'none'; frame-ancestors 'none'";
/// Past this many callers, the rate limiter forgets those that have gone quiet.
const CALLERS_KEPT: usize = 10_000;

#[derive(clap::Args)]
pub struct HttpArgs {
    /// The most requests a minute from one team, or from one address without a token [default: no limit]
    #[arg(long, value_name = "N")]
    request_rate: Option<NonZeroU32>,
    /// Take a caller's address from the last value of X-Forwarded-For, which your reverse proxy must set
    #[arg(long)]
    behind_proxy: bool,
}

struct Shared {
    service: Service,
    metrics: Metrics,
    limiter: Option<DefaultKeyedRateLimiter<Caller>>,
    behind_proxy: bool,
}

type App = Arc<Shared>;

impl Deref for Shared {
    type Target = Service;

    fn deref(&self) -> &Service {
        &self.service
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Caller {
    Team(String),
    Address(IpAddr),
}

pub fn router(service: Service, args: &HttpArgs) -> Router {
    let limiter = args.request_rate.map(|rate| RateLimiter::keyed(Quota::per_minute(rate)));
    let app = Arc::new(Shared { service, metrics: Metrics::new(), limiter, behind_proxy: args.behind_proxy });
    Router::new()
        .merge(api::router())
        .merge(site::router())
        .route("/metrics", get(metrics::scrape))
        .fallback(|| async { Fault::from(refuse(StatusCode::NOT_FOUND, "there is nothing at this address")) })
        .layer(CatchPanicLayer::new())
        .layer(middleware::from_fn_with_state(app.clone(), pass))
        .with_state(app)
}

async fn pass(State(app): State<App>, request: Request, next: Next) -> Response {
    let started = Instant::now();
    // The route and not the address, whose query is a stranger's to fill.
    let route = request.extensions().get::<MatchedPath>().map_or("other", MatchedPath::as_str).to_owned();
    let method = request.method().clone();
    let is_site = !["/api/", "/healthz", "/metrics"].iter().any(|start| request.uri().path().starts_with(start));
    let (mut head, body) = request.into_parts();
    let admitted = if route == "/healthz" { Ok(()) } else { admit(&app, &mut head, is_site).await };
    let team = head.extensions.get::<Team>().cloned();
    let mut response = match admitted {
        Ok(()) => next.run(Request::from_parts(head, body)).await,
        Err(error) => {
            api::discard(body.into_data_stream(), &app);
            Fault(error).into_response()
        }
    };
    if let Some(problem) = response.extensions_mut().remove::<Problem>().filter(|_| is_site) {
        let (mut head, _) = response.into_parts();
        head.headers.remove(header::CONTENT_TYPE);
        head.headers.remove(header::CONTENT_LENGTH);
        let page = site::problem(&app, team.as_ref(), head.status, &problem.error);
        response = (head, page).into_response();
    }
    for (name, value) in [
        (header::CONTENT_SECURITY_POLICY, POLICY),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::REFERRER_POLICY, "same-origin"),
        (header::CACHE_CONTROL, "no-store"),
    ] {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    let (status, seconds) = (response.status().as_u16(), started.elapsed().as_secs_f64());
    tracing::debug!(%method, route, status, seconds, team = team.map(|team| team.name), "request");
    app.metrics.observe(route, status, seconds);
    response
}

/// Finds the caller's team, and counts the request. The API takes no cookie, so another site can't call it for a team.
async fn admit(app: &Shared, head: &mut Parts, is_site: bool) -> Result<()> {
    let token = if is_site { site::session(head)? } else { bearer(&head.headers) };
    let team = match token {
        Some(token) => app.data.db.team_with_token(token).await?,
        None => None,
    };
    if let Some(limiter) = &app.limiter {
        let caller = team.as_ref().map_or_else(|| address(app, head), |team| Caller::Team(team.name.clone()));
        if limiter.len() > CALLERS_KEPT {
            limiter.retain_recent();
        }
        if let Err(until) = limiter.check_key(&caller) {
            let seconds = until.wait_time_from(limiter.clock().now()).as_secs() + 1;
            let message = format!("too many requests; try again in {seconds} s");
            return Err(refuse_for(seconds, StatusCode::TOO_MANY_REQUESTS, message));
        }
    }
    if let Some(team) = team {
        head.extensions.insert(team);
    }
    Ok(())
}

fn bearer(headers: &HeaderMap) -> Option<&str> {
    let (scheme, token) = headers.get(header::AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| token.trim())
}

fn address(app: &Shared, head: &Parts) -> Caller {
    let forwarded = head.headers.get_all("x-forwarded-for").iter().next_back().filter(|_| app.behind_proxy);
    let forwarded = forwarded.and_then(|value| value.to_str().ok()?.rsplit(',').next()?.trim().parse().ok());
    let peer = head.extensions.get::<ConnectInfo<SocketAddr>>().map(|peer| peer.0.ip());
    Caller::Address(match forwarded.or(peer).unwrap_or(Ipv6Addr::UNSPECIFIED.into()).to_canonical() {
        // One subscriber has a whole /64.
        IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into(),
        address => address,
    })
}

/// The caller's team, if it gave a valid token.
struct Visitor(Option<Team>);

impl FromRequestParts<App> for Visitor {
    type Rejection = std::convert::Infallible;

    async fn from_request_parts(head: &mut Parts, _: &App) -> Result<Self, Self::Rejection> {
        Ok(Self(head.extensions.get().cloned()))
    }
}

impl Visitor {
    fn team(self) -> Result<Team> {
        let message = "this needs a team's token, and none was given or it is not valid";
        self.0.ok_or_else(|| refuse(StatusCode::UNAUTHORIZED, message))
    }
}

/// The body of every error.
#[derive(Clone, Serialize, Deserialize, utoipa::ToSchema)]
pub struct Problem {
    pub error: String,
}

struct Fault(anyhow::Error);

type Reply<T> = Result<T, Fault>;

impl<E: Into<anyhow::Error>> From<E> for Fault {
    fn from(error: E) -> Self {
        Self(error.into())
    }
}

impl IntoResponse for Fault {
    fn into_response(self) -> Response {
        let refusal = self.0.downcast().unwrap_or_else(|error| {
            tracing::error!("a request failed: {}", one_line(&error));
            let message = "the board has a fault of its own, which is in its operator's log; try again later".into();
            Refusal { status: StatusCode::INTERNAL_SERVER_ERROR, message, retry_after_seconds: None }
        });
        let problem = Problem { error: refusal.message };
        let mut response = (refusal.status, axum::Extension(problem.clone()), Json(problem)).into_response();
        let headers = response.headers_mut();
        headers.extend(refusal.retry_after_seconds.map(|seconds| (header::RETRY_AFTER, HeaderValue::from(seconds))));
        if refusal.status == StatusCode::UNAUTHORIZED {
            headers.insert(header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
        }
        response
    }
}
