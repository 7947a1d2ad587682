//! Accepting connections and speaking HTTP on them.

use std::{convert::Infallible, sync::Arc, time::Duration};

use hyper::{body::Incoming, service::service_fn};
use hyper_util::{
    rt::{TokioExecutor, TokioIo},
    server::conn::auto,
};
use tokio::{
    net::{TcpListener, TcpStream},
    task::JoinSet,
};
use tokio_rustls::TlsAcceptor;
use tower_service::Service as _;

use super::gate::Gate;
use crate::http::respond;

/// Each watch holds a stream, and a controller manager opens hundreds on one connection.
const MOST_STREAMS: u32 = 1000;

/// Serves until it is dropped, which closes every connection.
pub(super) async fn run(listener: TcpListener, tls: TlsAcceptor, gate: Arc<Gate>) {
    let mut connections = JoinSet::new();
    loop {
        match listener.accept().await {
            Ok((socket, _)) => drop(connections.spawn(converse(socket, tls.clone(), gate.clone()))),
            // Out of file descriptors, most likely, until some connection closes.
            Err(_) => tokio::time::sleep(Duration::from_millis(50)).await,
        }
        while connections.try_join_next().is_some() {}
    }
}

/// A connection that fails is the client's to report.
async fn converse(socket: TcpStream, tls: TlsAcceptor, gate: Arc<Gate>) -> Option<()> {
    socket.set_nodelay(true).ok()?;
    let stream = tls.accept(socket).await.ok()?;
    let answer = service_fn(move |request: http::Request<Incoming>| {
        let admitted = gate.admit(request.headers());
        async move {
            match admitted {
                Ok(mut service) => service.call(request).await,
                Err(status) => Ok::<_, Infallible>(respond::refusal(&status)),
            }
        }
    });
    let mut builder = auto::Builder::new(TokioExecutor::new());
    builder.http2().max_concurrent_streams(MOST_STREAMS);
    builder.serve_connection(TokioIo::new(stream), answer).await.ok()
}
